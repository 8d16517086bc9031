"""Exports a model to a .pte with ExecuTorch's Arm backend, and keeps all that the export writes.

usage: deploy.py FILE.py:FUNCTION TARGET FOLDER [tosa | json] [recorded]

TARGET is an Ethos-U, such as ethos-u55-128, or a TOSA specification. Then come the debug mode, and
whether etymon.record_export is on. FOLDER gets model.pte, model.etrecord, the intermediate files in
out, and ExecuTorch's own counts in summary.json. For integers it also gets quantized.pt2.
"""

import json
import sys
from contextlib import nullcontext
from pathlib import Path

import torch
from executorch.backends.arm import quantizer as arm
from executorch.backends.arm.ethosu import EthosUCompileSpec, EthosUPartitioner
from executorch.backends.arm.tosa.compile_spec import TosaCompileSpec
from executorch.backends.arm.tosa.partitioner import TOSAPartitioner
from executorch.devtools.backend_debug import get_delegation_info
from executorch.devtools.etdump.serialize import deserialize_from_etdump_flatcc
from executorch.exir import EdgeCompileConfig, ExecutorchBackendConfig, to_edge_transform_and_lower
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

from models import load_model


def quantize(exported, args, quantizer):
    quantizer.set_global(arm.get_symmetric_quantization_config())
    observed = prepare_pt2e(exported.module(check_guards=False), quantizer)
    observed(*args)
    return torch.export.export(convert_pt2e(observed), args)


def summarize(edge):
    info = get_delegation_info(edge.exported_program().graph_module)
    operators = info.delegation_by_operator.values()
    return {
        "partitions": info.num_delegated_subgraphs,
        "delegated": info.num_delegated_nodes,
        "cpu": {each.op_type: each.non_delegated for each in operators if each.non_delegated},
    }


def describe_etdump(etdump, path):
    """Writes the ticks of each instruction in each run, as ExecuTorch's own reader gives them."""
    ticks = {}
    for run in deserialize_from_etdump_flatcc(Path(etdump).read_bytes()).run_data:
        for event in filter(None, (each.profile_event for each in run.events)):
            if event.name in ("OPERATOR_CALL", "DELEGATE_CALL"):
                ticks.setdefault(event.instruction_id, []).append(event.end_time - event.start_time)
    path.write_text(json.dumps(list(ticks.values())) + "\n")


def record(folder):
    """This environment has no Etymon, but can import that of the checkout."""
    sys.path.append(str(Path(__file__).resolve().parents[3] / "python"))
    import etymon

    return etymon.record_export(folder)


def deploy(name, target, folder, mode="tosa", is_recorded=False):
    with record(folder / "out") if is_recorded else nullcontext():
        export(*load_model(name), target, folder, mode)


def export(model, args, target, folder, mode):
    is_npu = target.startswith("ethos")
    spec = (EthosUCompileSpec if is_npu else TosaCompileSpec)(target)
    spec.dump_intermediate_artifacts_to(str(folder / "out"))
    spec.dump_debug_info(spec.DebugMode[mode.upper()])
    (folder / "out").mkdir(parents=True, exist_ok=True)

    exported = torch.export.export(model, args)
    if "FP" not in target:
        quantizer = (arm.EthosUQuantizer if is_npu else arm.TOSAQuantizer)(spec)
        exported = quantize(exported, args, quantizer)
        torch.export.save(exported, folder / "quantized.pt2")
    edge = to_edge_transform_and_lower(
        exported,
        partitioner=[(EthosUPartitioner if is_npu else TOSAPartitioner)(spec)],
        compile_config=EdgeCompileConfig(_check_ir_validity=False),
        generate_etrecord=True,
    )
    (folder / "summary.json").write_text(json.dumps(summarize(edge), indent=2) + "\n")
    # Arm's own script keeps an Ethos-U's blobs inside the flatbuffer.
    program = edge.to_executorch(ExecutorchBackendConfig(extract_delegate_segments=not is_npu))
    program.save(str(folder / "model.pte"))
    program.get_etrecord().save(str(folder / "model.etrecord"))


if __name__ == "__main__":
    deploy(sys.argv[1], sys.argv[2], Path(sys.argv[3]), *sys.argv[4:])
