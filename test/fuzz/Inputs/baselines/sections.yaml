supported:
  - add.Tensor
  - func: clone
    op_api: True
custom:
  - &fuse
    func: fuse(Tensor x) -> Tensor
    op_api: [v2.0, v2.2]
  - func: 'pool(Tensor x, int[] stride=[1, 1]) -> Tensor'
    acl_op: v2.1, v2.3
  - op: mul.out
symint: [*fuse]
