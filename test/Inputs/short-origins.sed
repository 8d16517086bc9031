# Shortens printed locations, so that a check can spell out a whole one.

# An origin adopted from loc("a") becomes <a>.
s/fused<\{etymon\.origin = 1 : i64, kind = "location", node = "([^"]*)"\}>\["[^"]*"\]/<\1>/g

# A value mark on it becomes value<a>{permutation = [1, 0], shape = [2, 3]}.
s/fused<\{etymon\.value = 1 : i64, ([^}]*)\}>\[(<[^>]*>)\]/value\2{\1}/g
