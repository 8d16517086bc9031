"""Opens the samples of Inputs/deployments, and runs Vela as a user would."""

import csv
import subprocess
import sys
from pathlib import Path

import etymon

MODELS = Path(__file__).resolve().parent / "Inputs" / "detours.py"
SYSTEMS = {
    "ethos-u55-128": ("Ethos_U55_High_End_Embedded", "Shared_Sram"),
    "ethos-u85-256": ("Ethos_U85_SYS_DRAM_Mid", "Sram_Only"),
}


def line_of(text):
    """The last line that says this."""
    lines = [line.strip() for line in MODELS.read_text().splitlines()]
    return len(lines) - lines[::-1].index(text)


def list_files(folder, artifacts=True, etrecord=True):
    files = {"artifacts": folder / "out"} if artifacts else {}
    return files | ({"etrecord": folder / "model.etrecord"} if etrecord else {})


def load(folder, **options):
    return etymon.load(folder / "model.pte", **list_files(folder, **options))


def flags(folder, **options):
    pairs = list_files(folder, **options).items()
    return [folder / "model.pte", *(word for key, path in pairs for word in (f"--{key}", path))]


def run_vela(tosa, npu, folder, *options):
    """Returns the rows of Vela's own table of layers, and its summary."""
    system, memory = SYSTEMS[npu]
    command = [sys.executable, "-m", "ethosu.vela", tosa, f"--accelerator-config={npu}"]
    command += ["--config=Arm/vela.ini", f"--system-config={system}", f"--memory-mode={memory}"]
    command += ["--output-format=raw", "--verbose-performance", f"--output-dir={folder}", *options]
    subprocess.run(command, check=True, capture_output=True)
    stem = Path(folder, Path(tosa).stem)
    layers, (summary,) = (
        list(csv.DictReader(Path(f"{stem}_{name}.csv").read_text().splitlines()))
        for name in ("per-layer", f"summary_{system}")
    )
    return layers, summary


def check_against_vela(estimate, files, folder, *options):
    runs = [run_vela(each, estimate.npu, folder, *options) for each in files]
    layers = [row for rows, _ in runs for row in rows]
    assert estimate.cycles == sum(int(row["Op Cycles"]) for row in layers)
    assert sum(estimate.by_line().values()) + estimate.unattributed == estimate.cycles
    assert estimate.macs == sum(int(row["MAC Count"]) for row in layers)
    assert estimate.peak_sram == max(float(each["sram_memory_used"]) for _, each in runs) * 1024
    assert 0.8 * estimate.peak_sram <= sum(x.bytes for x in estimate.live) <= estimate.peak_sram
    return runs
