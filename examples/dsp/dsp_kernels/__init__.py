"""The hand-written parts of the dsp library."""
