module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %0 = transform.structured.match ops{["math.sin"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.debug.emit_remark_at %0, "a sine" : !transform.any_op
    transform.yield
  }
}
