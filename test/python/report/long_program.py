"""A program of any length, for the report's test and its benchmark."""


def write_chain(path, length):
    """Writes ops that each have a node, a line and a module of their own."""
    lines = ["func.func @main(%v0: tensor<4xf32>) -> tensor<4xf32> {"]
    for i in range(length):
        origin = (
            f'etymon.origin = 1, kind = "fx", graph = "main", node = "tanh_{i}", '
            f'target = "aten.tanh.default", text = ["x = layer(x)", "x{i} = torch.tanh(x)"], '
            f'modules = [{{key = "k", path = "layers.{i // 100}.{i % 100}", class = "net.Layer"}}]'
        )
        stack = f'callsite("forward"("layer.py":{i + 1}:0) at "forward"("net.py":1:0))'
        lines.append(
            f"%v{i + 1} = tosa.tanh %v{i} : (tensor<4xf32>) -> tensor<4xf32> "
            f'loc(fused<{{{origin}}}>["tanh_{i}"({stack})])'
        )
    path.write_text("\n".join([*lines, f"return %v{length} : tensor<4xf32>", "}"]))
