category: string
imports:
  regexes: opwright.kernels.string.regexes
shared:
  - &each
    inputs:
      input: &input {type: string, description: "Strings, in any shape."}
    outputs:
      output: {type: string, description: "The strings after replacement, in the shape of `input`."}
    traits: [batchwise]
    shape: shape(input)
  - &pattern {type: string, description: "A regular expression in RE2's syntax, which is matched in linear time."}
ops:
  StaticRegexReplace:
    <<: *each
    summary: Replaces the matches of a regular expression in each string.
    description: &needs_extra Needs `pip install google-re2`.
    attrs:
      pattern: *pattern
      rewrite: {type: string, description: 'The replacement, in which `\0` is the match and `\1` to `\9` are its groups.'}
      replace_global: &replace_global {type: bool, default: true, description: Whether to replace every match or only the first.}
    kernel: regexes.replace(input, pattern, rewrite, replace_global)
    examples:
      - {args: {input: ["Hi, you!"], pattern: "[[:punct:]]", rewrite: ""}, returns: [Hi you]}

  StaticRegexFullMatch:
    <<: *each
    summary: Tells which strings match a regular expression from start to end.
    description: *needs_extra
    outputs: &matches
      output: {type: bool, description: "Whether each string matches, in the shape of `input`."}
    attrs: {pattern: *pattern}
    kernel: regexes.match_whole(input, pattern)
    examples:
      - {args: {input: [ab, abc], pattern: a.}, returns: [true, false]}

  RegexReplace:
    <<: *each
    summary: Replaces the matches of a regular expression, which is an input, in each string.
    description: *needs_extra
    inputs:
      input: *input
      pattern: &pattern_input {type: string, static: true, description: "A regular expression in RE2's syntax, a scalar."}
      rewrite: {type: string, static: true, description: 'The replacement, a scalar, in which `\0` is the match and `\1` to `\9` are its groups.'}
    attrs: {replace_global: *replace_global}
    requires:
      rank(pattern) == 0 and rank(rewrite) == 0: the pattern and the replacement must be scalars
    kernel: regexes.replace(input, pattern.item(), rewrite.item(), replace_global)
    examples:
      - {args: &vowels {input: [banana], pattern: a(n), rewrite: '\1'}, returns: [bnna]}
    samples: [*vowels]

  RegexFullMatch:
    <<: *each
    summary: Tells which strings match a regular expression, which is an input, from start to end.
    description: *needs_extra
    inputs: {input: *input, pattern: *pattern_input}
    outputs: *matches
    requires:
      rank(pattern) == 0: the pattern must be a scalar
    kernel: regexes.match_whole(input, pattern.item())
    examples:
      - {args: &pairs {input: [ab, abc], pattern: a.}, returns: [true, false]}
    samples: [*pairs]
