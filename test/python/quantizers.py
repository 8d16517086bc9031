"""Quantizing a model with torchao, by a small PT2E quantizer that annotates as Arm's does."""

import copy
from dataclasses import dataclass, replace

import torch
from torchao.quantization import pt2e
from torchao.quantization.pt2e import quantizer as api
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e, prepare_qat_pt2e

WEIGHTED = {"conv1d", "conv2d", "conv_transpose2d", "linear"}
FUSED = {"relu", "relu_", "hardtanh", "hardtanh_"}
OWN_RANGE = {
    *("add", "add_", "sub", "mul", "mul_", "matmul", "bmm", "mm", "mean", "sum", "cat"),
    *("sigmoid", "tanh", "gelu", "silu", "exp", "rsqrt", "reciprocal", "hardswish", "hardsigmoid"),
    *("softmax", "layer_norm", "relu6"),
}
SHARED_RANGE = FUSED | {
    *("max_pool2d", "avg_pool2d", "adaptive_avg_pool2d", "flatten", "view", "reshape"),
    *("permute", "transpose", "slice", "select", "squeeze", "unsqueeze", "contiguous", "dropout"),
}
KEY = "quantization_annotation"


@dataclass(frozen=True)
class Recipe:
    per_channel: bool = True
    activation_dtype: torch.dtype = torch.int8
    weight_bits: int = 8
    qat: bool = False
    least_activation_scale: float = 2**-24

    def activation(self):
        limits = torch.iinfo(self.activation_dtype)
        is_wide = limits.bits == 16  # TOSA's int16 has no zero point.
        return api.QuantizationSpec(
            self.activation_dtype,
            self._observe(pt2e.MinMaxObserver, self.least_activation_scale),
            limits.min + is_wide,
            limits.max,
            torch.per_tensor_symmetric if is_wide else torch.per_tensor_affine,
        )

    def weight(self, axis):
        most = 2 ** (self.weight_bits - 1) - 1
        if not self.per_channel:
            observer = self._observe(pt2e.MinMaxObserver)
            return api.QuantizationSpec(
                torch.int8, observer, -most, most, torch.per_tensor_symmetric
            )
        observer = self._observe(pt2e.PerChannelMinMaxObserver)
        return api.QuantizationSpec(
            torch.int8, observer, -most, most, torch.per_channel_symmetric, axis
        )

    def bias(self, node):
        def derive(observers):
            data, weight = (observer.calculate_qparams()[0] for observer in observers)
            return (data * weight).float(), torch.zeros_like(weight, dtype=torch.int32)

        return api.DerivedQuantizationSpec(
            [(node.args[0], node), (node.args[1], node)],
            derive,
            torch.int32,
            -(2**31) + 1,
            2**31 - 1,
            torch.per_channel_symmetric if self.per_channel else torch.per_tensor_symmetric,
            0 if self.per_channel else None,
        )

    def _observe(self, observer, least_scale=2**-24):
        if self.qat:
            return pt2e.FakeQuantize.with_args(observer=observer, eps=least_scale)
        return observer.with_args(eps=least_scale)


class Quantizer(api.Quantizer):
    def __init__(self, recipe, overrides):
        super().__init__()
        self.recipe, self.overrides = recipe, overrides

    def annotate(self, model):
        for node in model.graph.nodes:
            recipe = self._find_recipe(node)
            if KEY in node.meta or recipe is None or not _is_float(node):
                continue
            inputs = {x: recipe.activation() for x in node.all_input_nodes if _is_float(x)}
            if _name(node) in WEIGHTED:
                self._annotate_weighted(node, recipe)
            elif _name(node) in OWN_RANGE:
                _mark(node, inputs, recipe.activation())
            elif _name(node) in SHARED_RANGE:
                _mark(node, inputs, api.SharedQuantizationSpec((node.args[0], node)))
        return model

    def transform_for_annotation(self, model):
        """Turns the numbers that are added or multiplied into tensors, to be quantized."""
        for node in list(model.graph.nodes):
            if _name(node) in ("add", "sub", "mul") and isinstance(node.args[1], int | float):
                if self._find_recipe(node) is None or not _is_float(node):
                    continue
                value = torch.tensor(float(node.args[1]))
                model.register_buffer(f"scalar_{node.name}", value)
                with model.graph.inserting_before(node):
                    constant = model.graph.get_attr(f"scalar_{node.name}")
                constant.meta["val"] = node.meta["val"].fake_mode.from_tensor(value)
                node.update_arg(1, constant)
        model.recompile()
        return model

    def validate(self, model):
        pass

    def _annotate_weighted(self, node, recipe):
        data, weight, bias = (*node.args, None)[:3]
        axis = int(_name(node) == "conv_transpose2d")
        inputs = {data: recipe.activation(), weight: recipe.weight(axis)}
        if bias is not None:
            inputs[bias] = recipe.bias(node)
        chain = [node]
        for names in ({"batch_norm"}, FUSED):
            users = list(chain[-1].users)
            if len(users) == 1 and _name(users[0]) in names:
                chain += users
        for each in chain:
            output = recipe.activation() if each is chain[-1] else None
            _mark(each, inputs if each is node else {}, output)

    def _find_recipe(self, node):
        paths = [path for path, _ in (node.meta.get("nn_module_stack") or {}).values()]
        for name in (node.name, *reversed(paths)):
            if name in self.overrides:
                changes = self.overrides[name]
                return None if changes is None else replace(self.recipe, **changes)
        return self.recipe


def calibrate(model, samples, *, overrides=None, quantizer=None, strict=False, **recipe):
    """Returns the model with its observers, after a run on a list of argument tuples.

    ``recipe`` has fields of Recipe. ``overrides`` maps the name of a module or a node to other
    values of them, or to None to stay in float.
    """
    recipe = Recipe(**recipe)
    exported = torch.export.export(copy.deepcopy(model), samples[0], strict=strict)
    module = exported.module(check_guards=False)
    prepare = prepare_qat_pt2e if recipe.qat else prepare_pt2e
    observed = prepare(module, quantizer or Quantizer(recipe, overrides or {}))
    if recipe.qat:
        pt2e.move_exported_model_to_eval(observed)
    with torch.no_grad():
        for args in samples:
            observed(*args)
    return observed


def convert(model, samples, *, converted=True, **options):
    """Returns the GraphModule of ``convert_pt2e``. The options are those of ``calibrate``.

    Without ``converted``, a model with ``qat`` keeps its fake quantize, with the ranges frozen.
    """
    observed = calibrate(model, samples, **options)
    return convert_pt2e(observed) if converted else observed.apply(pt2e.disable_observer)


def quantize(model, samples, **options):
    """Returns the quantized model as an ExportedProgram. The options are those of ``convert``."""
    return torch.export.export(convert(model, samples, **options), samples[0])


def _name(node):
    return getattr(getattr(node.target, "overloadpacket", None), "__name__", None)


def _is_float(node):
    return getattr(node.meta.get("val"), "dtype", None) == torch.float32


def _mark(node, inputs, output):
    node.meta[KEY] = api.QuantizationAnnotation(inputs, output, _annotated=True)
