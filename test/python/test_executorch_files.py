"""Files of ExecuTorch's Arm backend and of torch-mlir answer as our own do.

test/interop/tools/make_samples.py made them from Inputs/blocks.py, which is in /models for them.
"""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import etymon

INPUTS = Path(__file__).resolve().parent / "Inputs"
SAMPLES = INPUTS / "executorch"
LINES = [line.strip() for line in (INPUTS / "blocks.py").read_text().splitlines()]

pytestmark = pytest.mark.filterwarnings("error")
both_modes = pytest.mark.parametrize("mode", ["json", "tosa"])
both_precisions = pytest.mark.parametrize("sample", ["fp32", "int8"])


def load(sample, mode="json"):
    debug_json = SAMPLES / sample / "debug.json" if mode == "json" else None
    return etymon.load(SAMPLES / sample / f"{mode}.tosa", debug_json=debug_json)


def line_of(text):
    return LINES.index(text) + 1


def origins_of(program, *names):
    return [op.origins[0] for op in program.ops if op.name in names]


def convolutions(program):
    return origins_of(program, "tosa.conv2d", "tosa.depthwise_conv2d")


@pytest.fixture
def events():
    return json.loads((SAMPLES / "fp32" / "debug.json").read_text())


@pytest.fixture
def load_with(tmp_path):
    """Loads the fp32 sample with other events, or other bytes, as its debug.json."""

    def run(data):
        path = tmp_path / "debug.json"
        path.write_bytes(data if isinstance(data, bytes) else json.dumps(data).encode())
        return etymon.load(SAMPLES / "fp32" / "json.tosa", debug_json=path)

    return run


@both_modes
@both_precisions
def test_convolutions_have_the_models_op_module_and_line(sample, mode):
    expected = [
        ("aten.convolution.default", "stem", "x = self.stem(x)"),
        ("aten.convolution.default", "block.depthwise", "y = torch.relu(self.depthwise(x))"),
        ("aten.convolution.default", "block.pointwise", "y = self.pointwise(y)"),
        ("aten.linear.default", "head", "return self.head(x)"),
    ]
    found = convolutions(load(sample, mode))
    assert [(each.target, each.module, each.source.text) for each in found] == expected
    for origin in found:
        assert (origin.kind, origin.call) == ("fx", 0)
        assert str(origin.source) == f"/models/blocks.py:{line_of(origin.source.text)}"
    assert [path for path, _ in found[1].module_stack] == ["", "block", "block.depthwise"]


@both_precisions
def test_nothing_of_the_backend_is_reported(sample):
    for op in load(sample).ops:
        (origin,) = op.origins
        if op.name in ("tosa.const", "tosa.const_shape"):
            assert (origin.kind, origin.target, origin.module) == ("location", None, None)
            assert origin.node and not origin.frames
        else:
            assert origin.target.startswith("aten.")
            assert origin.source.file == "/models/blocks.py"
            assert all(frame.function == "forward" for frame in origin.frames)


def test_ops_that_the_quantizer_decomposed_share_the_models_node():
    ops = load("int8").find(line=f"blocks.py:{line_of('x = x.mean((2, 3))')}")
    assert {op.name for op in ops} == {"tosa.rescale", "tosa.reduce_sum", "tosa.mul"}
    (origin,) = {origin for op in ops for origin in op.origins}
    assert (origin.node, origin.target) == ("mean", "aten.mean.dim")


@pytest.mark.parametrize("sample", ["fp32", "int8", "halves", "branches"])
def test_both_modes_give_the_same_origins_and_the_reference_models_result(sample):
    program = load(sample)
    assert load(sample, "tosa").ops == program.ops
    assert load(sample, "tosa").debug_json() == program.debug_json()
    actual = program(np.load(SAMPLES / sample / "input.npy"))
    expected = np.load(SAMPLES / sample / "output.npy")
    assert actual.dtype == expected.dtype
    if sample == "int8":
        np.testing.assert_array_equal(actual, expected)
    else:
        np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-6)


def test_each_branch_is_a_graph_of_its_own():
    program = load("branches")
    branch, rise, fall = origins_of(program, "tosa.cond_if", "tosa.exp", "tosa.negate")
    assert (rise.target, fall.target) == ("aten.exp.default", "aten.neg.default")
    assert len({branch.graph, rise.graph, fall.graph}) == 3
    assert {each.source.text for each in (branch, rise, fall)} == {
        "return torch.cond(x.sum() > 0, self.rise, self.fall, (x,))"
    }
    # The backend adds this reshape, and records nothing of the model for it.
    added = origins_of(program, "tosa.reshape")[0]
    assert (added.kind, added.node, added.source) == ("location", "tosa_reshape_default", None)


def test_without_debug_data_an_op_has_only_its_name():
    origin = convolutions(etymon.load(SAMPLES / "fp32" / "json.tosa"))[0]
    assert (origin.kind, origin.node) == ("location", "tosa_conv2d_default")
    assert (origin.target, origin.module, origin.source) == (None, None, None)


def test_why_takes_a_debug_json(command):
    folder = SAMPLES / "int8"
    arguments = ["--debug-json", folder / "debug.json", "--module", "block.pointwise"]
    done = command("why", folder / "json.tosa", *arguments)
    assert (done.status, done.err) == (0, "")
    assert "aten.convolution.default" in done.out
    assert f"blocks.py:{line_of('y = self.pointwise(y)')}" in done.out


def reverse_keys(value):
    return json.loads(json.dumps(value), object_pairs_hook=lambda pairs: dict(pairs[::-1]))


@pytest.mark.parametrize(
    "encode",
    [
        lambda events: json.dumps(events, indent=4).encode("utf-8-sig"),
        lambda events: json.dumps(events, indent=4).encode("utf-16"),
        lambda events: json.dumps(events, indent="\t").replace("\n", "\r\n").encode(),
        lambda events: json.dumps(events, separators=(",", ":")).encode(),
        lambda events: json.dumps(events, sort_keys=True).encode(),
        lambda events: json.dumps(events[::-1]).encode(),
        lambda events: json.dumps(reverse_keys(events)).encode(),
        lambda events: json.dumps(json.loads(json.dumps(events), parse_int=float)).encode(),
        lambda events: json.dumps(events).replace('"Op.', '"').encode(),
    ],
    ids=["bom", "utf-16", "crlf-tabs", "compact", "sorted", "reversed", "keys", "floats", "older"],
)
def test_other_spellings_read_the_same(encode, events, load_with):
    assert load_with(encode(events)).ops == load("fp32").ops


@pytest.mark.parametrize(
    "packages", [r"C:\Python\Lib\site-packages", "/usr/lib/python3/dist-packages", "/home/ann/src"]
)
def test_libraries_are_known_on_other_machines(packages, events, load_with):
    for event in events:
        trace = event["torch_info"]["stack_trace"]
        trace[:] = [line.replace("/venv/site-packages", packages) for line in trace]
        if "\\" in packages:
            trace[:] = [line if "/models/" in line else line.replace("/", "\\") for line in trace]
    sources = [origin.source for origin in convolutions(load_with(events))]
    assert sources == [origin.source for origin in convolutions(load("fp32"))]


def test_a_module_stack_keeps_its_order(events, load_with):
    stack = {"z": ["outer.long", "A"], "m": ["b", "B"], "a@2": ["a", "C"]}
    events[2]["torch_info"]["nn_module_stack"] = stack
    origin = origins_of(load_with(events), "tosa.clamp")[0]
    assert origin.module_stack == (("outer.long", "A"), ("b", "B"), ("a", "C"))
    assert origin.call == 2


def test_a_missing_fact_stays_missing(events, load_with):
    events[1]["torch_info"] |= {
        "node_trace": "No node trace available.",
        "nn_module_stack": "No module stack trace available",
        "torch_fn": "No torch_fn available",
    }
    origin = convolutions(load_with(events))[0]
    assert (origin.target, origin.module, origin.torch_fn) == (None, None, None)
    assert origin.source.text == "x = self.stem(x)"


@pytest.mark.parametrize("operator", ["aten.convolution.default", "convolution.default"])
def test_an_event_may_name_the_aten_op_itself(operator, events, load_with):
    events[1]["aten_info"] = {"node_name": "convolution", "operator_name": operator}
    del events[1]["torch_info"]["stack_trace"][4:]
    assert load_with(events).ops == load("fp32").ops


def test_an_event_needs_no_name_of_the_backends_node(events, load_with):
    del events[1]["aten_info"]["node_name"]
    assert load_with(events).ops == load("fp32").ops


def test_a_fused_node_is_the_source_that_its_frames_call(events, load_with):
    trace = events[1]["torch_info"]["node_trace"]
    other = trace[0] | {"name": "relu", "target": "aten.relu.default"}
    trace[:] = [other, *trace, other]
    assert convolutions(load_with(events))[0].target == "aten.convolution.default"


@pytest.mark.parametrize(
    ("graph", "data"), [("fp32", "int8"), ("int8", "fp32"), ("fp32", "halves"), ("halves", "fp32")]
)
def test_the_debug_json_of_another_model_is_refused(graph, data):
    with pytest.raises(
        etymon.EtymonError, match=r"debug\.json: it does not belong to .*json\.tosa"
    ):
        etymon.load(SAMPLES / graph / "json.tosa", debug_json=SAMPLES / data / "debug.json")


def test_a_partition_of_the_same_operators_is_told_by_its_bias():
    folder = SAMPLES / "halves"
    with pytest.warns(Warning, match="module 'second', but its bias is 'p_first_bias'"):
        program = etymon.load(folder / "json.0.tosa", debug_json=folder / "debug.json")
    assert {op.origins[0].kind for op in program.ops} == {"location"}
    assert convolutions(load("halves"))[0].module == "second"
    assert convolutions(etymon.load(folder / "tosa.0.tosa"))[0].module == "first"


def test_twin_partitions_that_nothing_tells_apart_get_no_origins(tmp_path):
    # Quantization gives a bias such a name.
    graph = (SAMPLES / "halves" / "json.tosa").read_bytes()
    (tmp_path / "json.tosa").write_bytes(graph.replace(b"p_second_bias", b"b__frozen_p_3"))
    with pytest.warns(Warning, match=r"nothing says which of them .*json\.tosa is"):
        program = etymon.load(tmp_path / "json.tosa", debug_json=SAMPLES / "halves" / "debug.json")
    assert {op.origins[0].kind for op in program.ops} == {"location"}


def swap_subjects(events):
    events[1]["tosa_info"], events[2]["tosa_info"] = events[2]["tosa_info"], events[1]["tosa_info"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (list.pop, "it has no event for 'tosa_reshape_default' (RESHAPE)"),
        (list.clear, "it has no event for 'tosa_transpose_default'"),
        (lambda e: e.append(e[-1]), "'tosa_reshape_default', as an earlier event is"),
        (swap_subjects, "puts it after 'tosa_clamp_default', but it comes before"),
        (lambda e: e[1]["tosa_info"].update(node_name="y"), "'y', which no operator computes"),
        (lambda e: e[1]["tosa_info"].update(operator_name="Op.ADD"), "ADD, but it is CONV2D"),
        (lambda e: e[1]["tosa_info"].update(operator_id=15), "id 15, but CONV2D has 3"),
        (lambda e: e[1].pop("tosa_info"), "event 1: it has no tosa_info"),
        (lambda e: e[1].pop("torch_info"), "event 1: expected an object at event.torch_info"),
        (lambda e: e.insert(1, 7), "event 1: expected object"),
        (lambda e: e[1].update(also_from={}), "expected an array at event.also_from"),
        (lambda e: e[1]["torch_info"].update(torch_fn=[1, 2]), "two strings at event.torch_info"),
        (lambda e: e[1]["torch_info"].update(stack_trace=[3]), "torch_info.stack_trace[0]"),
        (lambda e: e[1]["torch_info"]["node_trace"][2].update(graph_id="x"), "[2].graph_id"),
        (
            lambda e: e[1]["torch_info"].update(stack_trace=['File "a.py", line 1'] * 1024),
            "expected under 1024 frames",
        ),
    ],
)
def test_wrong_events_are_refused(edit, message, events, load_with):
    edit(events)
    with pytest.raises(etymon.EtymonError, match=r"debug\.json: .*" + re.escape(message)):
        load_with(events)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b" \n", "it is empty"),
        (b"{}", "it is not an array of debug events"),
        (b'[\n{"event_id": 0', "it is not JSON: [2:"),
        (b'["\xff"]', "Invalid UTF-8"),
        (b"\xff\xfe[", "it starts as UTF-16 text, but is not"),
        (b"\n" + b"[" * 1_000_000, "line 2: it is nested more than 64 deep"),
    ],
    ids=["empty", "object", "truncated", "latin-1", "odd-utf-16", "deep"],
)
def test_what_is_no_debug_json_is_refused(data, message, load_with):
    with pytest.raises(etymon.EtymonError, match=r"debug\.json: .*" + re.escape(message)):
        load_with(data)


def test_torch_mlir_call_sites_have_the_users_frame_as_source():
    program = etymon.load(INPUTS / "blocks.torch-mlir.mlir")
    texts = ["x = self.stem(x)", "y = torch.relu(self.depthwise(x))", "y = self.pointwise(y)"]
    found = convolutions(program)
    assert [str(each.source) for each in found] == [
        f"/models/blocks.py:{line_of(text)}" for text in texts
    ]
    assert all(each.frames[-1].file.endswith("torch/nn/modules/conv.py") for each in found)
    assert all((each.kind, each.module) == ("location", None) for each in found)


def test_the_samples_name_no_real_path():
    files = [*SAMPLES.glob("*/*"), INPUTS / "blocks.torch-mlir.mlir"]
    text = b"".join(file.read_bytes() for file in files)
    assert set(re.findall(rb'(?:File \\"|loc\(")(/\w+)', text)) == {b"/models", b"/venv"}
