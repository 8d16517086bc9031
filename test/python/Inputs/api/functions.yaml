all_version: [v2.1, v2.2, v2.3]
official:
  # - func: retired(Tensor x) -> Tensor
  - func: norm.out(Tensor x, float eps=1e-06, *,
      Tensor(a!) out) -> Tensor(a!)  # On two lines.
    op_api: all_version
custom:
  - func: fuse(Tensor x) -> Tensor
    op_api: [v2.0, v2.2]
  - op_api: [v2.3, newest]
    func: 'fuse(Tensor x, Tensor? bias=None, *, str mode="fast") -> Tensor'
  - func: legacy(Tensor x) -> ()
    acl_op: v2.0, v2.2
