; What compiled programs call: memory for lists, the sharing of loops among threads, and checks for Ctrl-C.
;
; A call's context is an array of int64s at the start of its workspace:
;    0  whether the call is running, and helper threads may join it     1  how many threads there are
;    2  the latest allocation, which leads to the one before it         3  Python's thread state, while the GIL is free
;    8  the parts of the present loop that nobody has taken: the first in the low half, the end in the high half
;    9  the loop's function    10  its buffers    11  its number of passes    12  its number of parts
;   16  how many parts are done
;
; A list is the address of its items and their number. Before the items, which are aligned, stand the number that
; fit and the number that are in use. A list without memory has a null address.

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @YIELD()
declare i32 @PyErr_CheckSignals()
declare ptr @PyEval_SaveThread()
declare void @PyEval_RestoreThread(ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare { i64, i1 } @llvm.umul.with.overflow.i64(i64, i64)

; part: lists

; Memory for `capacity` items, of which `used` are marked as in use. The first `count` are copied from `source`, or are
; zero if that is null. The result is null if there is no memory.
define internal ptr @allocate(ptr %context, i64 %capacity, i64 %used, i64 %count, i64 %bytes, ptr %source) noinline nounwind {
  %product = call { i64, i1 } @llvm.umul.with.overflow.i64(i64 %capacity, i64 %bytes)
  %size = extractvalue { i64, i1 } %product, 0
  %overflows = extractvalue { i64, i1 } %product, 1
  %is_huge = icmp ugt i64 %size, 1125899906842624
  %is_long = icmp ugt i64 %capacity, 2147483647
  %is_large = or i1 %overflows, %is_huge
  %is_refused = or i1 %is_large, %is_long
  br i1 %is_refused, label %fail, label %ask
ask:
  %total = add i64 %size, 128
  %block = call ptr @malloc(i64 %total)
  %is_null = icmp eq ptr %block, null
  br i1 %is_null, label %fail, label %link
fail:
  ret ptr null
link:
  %latest = getelementptr i64, ptr %context, i64 2
  %earlier = load ptr, ptr %latest
  store ptr %earlier, ptr %block
  store ptr %block, ptr %latest
  %address = ptrtoint ptr %block to i64
  %excess = and i64 %address, 63
  %skipped = sub i64 128, %excess
  %items = getelementptr i8, ptr %block, i64 %skipped
  %capacity_at = getelementptr i64, ptr %items, i64 -2
  %used_at = getelementptr i64, ptr %items, i64 -1
  store i64 %capacity, ptr %capacity_at
  store i64 %used, ptr %used_at
  %filled = mul i64 %count, %bytes
  %is_new = icmp eq ptr %source, null
  br i1 %is_new, label %clear, label %copy
clear:
  call void @llvm.memset.p0.i64(ptr %items, i8 0, i64 %filled, i1 false)
  ret ptr %items
copy:
  call void @llvm.memcpy.p0.p0.i64(ptr %items, ptr %source, i64 %filled, i1 false)
  ret ptr %items
}

; The items of the list with one more at the end. They stay where they are if there is room, and no other list uses it.
define internal ptr @extend(ptr %context, ptr %items, i64 %length, i64 %bytes) noinline nounwind {
  %longer = add i64 %length, 1
  %is_null = icmp eq ptr %items, null
  br i1 %is_null, label %grow, label %test
test:
  %capacity_at = getelementptr i64, ptr %items, i64 -2
  %used_at = getelementptr i64, ptr %items, i64 -1
  %capacity = load i64, ptr %capacity_at
  %used = load i64, ptr %used_at
  %has_room = icmp ult i64 %length, %capacity
  %is_last = icmp eq i64 %length, %used
  %stays = and i1 %has_room, %is_last
  br i1 %stays, label %stay, label %grow
stay:
  store i64 %longer, ptr %used_at
  ret ptr %items
grow:
  %doubled = shl i64 %longer, 1
  %moved = call ptr @allocate(ptr %context, i64 %doubled, i64 %longer, i64 %length, i64 %bytes, ptr %items)
  ret ptr %moved
}

; Free what has been allocated since `kept` was the latest allocation, but for the `count` lists whose items are `live`.
define internal void @sweep(ptr %context, ptr %kept, ptr %live, i64 %count) noinline nounwind {
entry:
  %latest = getelementptr i64, ptr %context, i64 2
  br label %test
test:
  %link = phi ptr [%latest, %entry], [%block, %compare], [%link, %unlink]
  %block = load ptr, ptr %link
  %address = ptrtoint ptr %block to i64
  %aligned = and i64 %address, -64
  %items = add i64 %aligned, 128
  %is_done = icmp eq ptr %block, %kept
  br i1 %is_done, label %done, label %search
search:
  %place = phi i64 [0, %test], [%next_place, %compare]
  %is_dead = icmp eq i64 %place, %count
  br i1 %is_dead, label %unlink, label %compare
compare:
  %live_at = getelementptr i64, ptr %live, i64 %place
  %live_items = load i64, ptr %live_at
  %next_place = add i64 %place, 1
  %is_live = icmp eq i64 %live_items, %items
  br i1 %is_live, label %test, label %search
unlink:
  %earlier = load ptr, ptr %block
  store ptr %earlier, ptr %link
  call void @free(ptr %block)
  br label %test
done:
  ret void
}

; Free every list.
define void @release(ptr %context) nounwind {
  call void @sweep(ptr %context, ptr null, ptr null, i64 0)
  ret void
}

; part: signals

; Let Python run its signal handlers, and say whether one of them raised.
define internal i1 @is_interrupted(ptr %context) noinline cold nounwind {
  %state_at = getelementptr i64, ptr %context, i64 3
  %state = load ptr, ptr %state_at
  call void @PyEval_RestoreThread(ptr %state)
  %status = call i32 @PyErr_CheckSignals()
  %saved = call ptr @PyEval_SaveThread()
  %has_raised = icmp ne i32 %status, 0
  ret i1 %has_raised
}

; part: threads

; Run one part of the present loop, if any is left. The caller takes them from the front and helpers from the back, so
; that a thread tends to get the elements that it had in the loop before, which are in its cache.
define internal i1 @take_part(ptr %context, i1 %from_back) noinline nounwind {
entry:
  %untaken_at = getelementptr i64, ptr %context, i64 8
  br label %try
try:
  %untaken = load atomic i64, ptr %untaken_at monotonic, align 8
  %first = and i64 %untaken, 4294967295
  %end = lshr i64 %untaken, 32
  %is_empty = icmp uge i64 %first, %end
  br i1 %is_empty, label %none, label %claim
none:
  ret i1 false
claim:
  %change = select i1 %from_back, i64 -4294967296, i64 1
  %left = add i64 %untaken, %change
  %exchange = cmpxchg ptr %untaken_at, i64 %untaken, i64 %left acquire monotonic
  %is_ours = extractvalue { i64, i1 } %exchange, 1
  br i1 %is_ours, label %run, label %try
run:
  %last = sub i64 %end, 1
  %part = select i1 %from_back, i64 %last, i64 %first
  %function_at = getelementptr i64, ptr %context, i64 9
  %buffers_at = getelementptr i64, ptr %context, i64 10
  %passes_at = getelementptr i64, ptr %context, i64 11
  %parts_at = getelementptr i64, ptr %context, i64 12
  %function = load ptr, ptr %function_at
  %buffers = load ptr, ptr %buffers_at
  %passes = load i64, ptr %passes_at
  %parts = load i64, ptr %parts_at
  %before = mul i64 %part, %passes
  %after = add i64 %before, %passes
  %start = udiv i64 %before, %parts
  %stop = udiv i64 %after, %parts
  call void %function(ptr %buffers, i64 %start, i64 %stop)
  %done_at = getelementptr i64, ptr %context, i64 16
  %done = atomicrmw add ptr %done_at, i64 1 release
  ret i1 true
}

; Run all passes of a loop. The caller waits only for parts that have begun, so it needs no helper to come.
define internal void @share(ptr %context, ptr %function, ptr %buffers, i64 %passes, i64 %most_parts) noinline nounwind {
entry:
  %threads_at = getelementptr i64, ptr %context, i64 1
  %threads = load i64, ptr %threads_at
  %is_alone = icmp ule i64 %threads, 1
  br i1 %is_alone, label %alone, label %publish
alone:
  call void %function(ptr %buffers, i64 0, i64 %passes)
  ret void
publish:
  %wanted = shl i64 %threads, 3
  %is_fewer = icmp ult i64 %most_parts, %wanted
  %parts = select i1 %is_fewer, i64 %most_parts, i64 %wanted
  %untaken_at = getelementptr i64, ptr %context, i64 8
  %function_at = getelementptr i64, ptr %context, i64 9
  %buffers_at = getelementptr i64, ptr %context, i64 10
  %passes_at = getelementptr i64, ptr %context, i64 11
  %parts_at = getelementptr i64, ptr %context, i64 12
  %done_at = getelementptr i64, ptr %context, i64 16
  store ptr %function, ptr %function_at
  store ptr %buffers, ptr %buffers_at
  store i64 %passes, ptr %passes_at
  store i64 %parts, ptr %parts_at
  store atomic i64 0, ptr %done_at monotonic, align 8
  %untaken = shl i64 %parts, 32
  store atomic i64 %untaken, ptr %untaken_at release, align 8
  br label %work
work:
  %has_worked = call i1 @take_part(ptr %context, i1 false)
  br i1 %has_worked, label %work, label %wait
wait:
  %spins = phi i64 [0, %work], [%more_spins, %idle]
  %done = load atomic i64, ptr %done_at acquire, align 8
  %is_done = icmp eq i64 %done, %parts
  br i1 %is_done, label %finish, label %idle
idle:
  %more_spins = call i64 @spin(i64 %spins)
  br label %wait
finish:
  ret void
}

; Count one more look at a flag, and now and then offer the core to another thread.
define internal i64 @spin(i64 %spins) alwaysinline nounwind {
  %more = add i64 %spins, 1
  %low = and i64 %more, 16383
  %is_due = icmp eq i64 %low, 0
  br i1 %is_due, label %offer, label %done
offer:
  %status = call i32 @YIELD()
  br label %done
done:
  ret i64 %more
}

; A helper thread's work, until the call ends or has had nothing to share for some tens of milliseconds.
define void @help(ptr %context) nounwind {
entry:
  br label %look
look:
  %spins = phi i64 [0, %entry], [0, %try], [%more_spins, %idle]
  %running = load atomic i64, ptr %context monotonic, align 8
  %has_ended = icmp eq i64 %running, 0
  %is_bored = icmp ugt i64 %spins, 33554432
  %leaves = or i1 %has_ended, %is_bored
  br i1 %leaves, label %done, label %try
try:
  %has_worked = call i1 @take_part(ptr %context, i1 true)
  br i1 %has_worked, label %look, label %idle
idle:
  %more_spins = call i64 @spin(i64 %spins)
  br label %look
done:
  ret void
}
