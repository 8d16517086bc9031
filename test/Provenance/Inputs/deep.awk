# Prints an op whose `what` (frames, sources or names) goes `n` deep.
function repeat(text,    all, i) {
  for (i = 0; i < n; i++)
    all = all text
  return all
}

BEGIN {
  if (what == "frames")
    meta = "stack_trace = \"" repeat("File \\22a.py\\22, line 1, in f\\n") "\""
  if (what == "sources")
    meta = repeat("from_node = [{") repeat("}]")
  if (meta) {
    print "arith.constant {fx.meta = {name = \"a\", " meta "}} 0 : i32"
    exit
  }
  print "#n0 = loc(\"a.py\":1:0)"
  for (i = 1; i < n; i++)
    print "#n" i " = loc(\"name\"(#n" (i - 1) "))"
  print "arith.constant 0 : i32 loc(#n" (n - 1) ")"
}
