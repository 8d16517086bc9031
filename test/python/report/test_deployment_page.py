"""Partitions, cycles, SRAM and SQNR on the page."""

import runpy

import pytest
from reading import details

import etymon
from deployed import MODELS, flags, load


def test_a_deployment_with_an_estimate(deployments, show):
    deployment = load(deployments / "u55")
    estimate = deployment.estimate()
    page = show(deployment, estimate=estimate)
    summary = page.inner_text("#summary")
    assert f"Vela's estimate for ethos-u55-128: {estimate.cycles:,} cycles" in summary
    assert "3 partitions" in summary and "without an origin" not in summary
    assert page.inner_text("#heat [aria-pressed=true]") == "Cycles"
    page.click("#modules .row:has-text('middle')")
    assert f"{estimate.by_module()['middle']:,}, by Vela's estimate" in str(details(page))
    page.click("#summary >> text=2 ops left on the CPU")
    assert "aten.atan2.default" in page.inner_text("#details")
    page.click("#heat >> text=SRAM")
    assert page.locator("#modules .heat.sram").count() == 2
    with pytest.raises(etymon.EtymonError, match="the estimate is of another program"):
        show(load(deployments / "wide"), estimate=estimate)


def test_the_command_shows_reasons_and_device_times(deployments, command, open_page, tmp_path):
    assert command("report", *flags(deployments / "u55"), "-o", "u55.html").status == 0
    op = next(x.op for x in load(deployments / "u55").fallbacks if not x.converts)
    page = open_page(tmp_path / "u55.html", f"#op={op.index}")
    assert "on the CPU: Not included" in page.inner_text("#details")
    folder = deployments / "xnnpack"
    arguments = (*flags(folder, artifacts=False), "--etdump", folder / "model.etdump")
    assert command("report", *arguments, "-o", "timed.html").status == 0
    assert "Slowest ops" in open_page(tmp_path / "timed.html").text_content("#details")


def test_a_diff_colours_the_lines_that_changed(deployments, command, open_page, show, tmp_path):
    old, new = load(deployments / "u55"), load(deployments / "wide")
    change = etymon.diff(old, new)
    page = show(change)
    assert page.inner_text("#heat [aria-pressed=true]") == "Change"
    assert page.inner_text("#modules .row:has-text('head') .heat") == "+19.4K"
    cycles = f"cycles: {change.before['cycles']:,} before, {change.after['cycles']:,} now"
    assert cycles in page.inner_text("#summary")
    page.click("#summary >> text=coloured by cycles")
    page.click("#details .entry >> text=conv2d")
    assert f"{change.by_module()['head']['weight_bytes']:+,} weight bytes" in str(details(page))
    assert "no line has changed" in show(etymon.diff(old, old)).inner_text("#summary")

    files = [deployments / name / "model" for name in ("u55", "twins")]
    records = [each.with_suffix(".etrecord") for each in files]
    programs = [each.with_suffix(".pte") for each in files]
    assert command("diff", *programs, "--etrecord", *records, "--report", "d.html").status == 0
    assert "(gone) /models/detours.py:10" in open_page(tmp_path / "d.html").inner_text("#summary")


def test_modules_are_coloured_by_sqnr(deployments, show):
    model, args = runpy.run_path(str(MODELS))["build"]()
    comparison = etymon.compare(model, deployments / "u55/quantized.pt2", [args])
    page = show(load(deployments / "u55"), comparison=comparison)
    page.click("#heat >> text=SQNR")
    (layer,) = (each for each in comparison.layers if each.origin.module == "middle")
    assert page.inner_text("#modules .row:has-text('middle') .heat") == f"{layer.local_sqnr:.1f} dB"
