"""The report in a browser."""

import importlib.util
import shutil

import pytest
import torch
from long_program import write_chain
from playwright.sync_api import expect
from reading import details, labelled, labels, row, rows, selected
from torch import nn

import etymon

HOSTILE = "</script><img src=x onerror=alert(1)><!-- $title &amp;"


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        """A docstring, which the page leaves out."""
        y = self.fc(x)
        return torch.tanh(y)  # </script><img src=x onerror=alert(1)><!-- $title &amp;


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList([Block(), Block()])

    def forward(self, x):
        x.cos()
        for block in self.blocks:
            x = block(x)
        return x.abs() + x.abs()


@pytest.fixture(scope="module")
def program():
    return etymon.capture(Net().eval(), (torch.ones(2, 4),))


@pytest.fixture
def page(show, program):
    return show(program)


def work(ops):
    return [f"%{op.index}" for op in ops if not op.name.startswith("tosa.const")]


def test_the_panes_hold_the_source_the_nodes_and_the_ops(page, program):
    assert page.title() == "Net - Etymon"
    assert [label for label in labels(page, "tosa") if "%" in label] == work(program.ops)
    assert "addmm addmm 2x4xf32 p_blocks_0_fc_bias, x, permute" in rows(page, "aten")
    source = "\n".join(rows(page, "source"))
    assert "class Block(nn.Module):" in source and "for block in self.blocks:" in source
    assert "docstring" not in source and "ModuleList" not in source
    assert rows(page, "modules")[:4] == ["▾Net", "▾blocks", "▾0 Block", "fc Linear"]
    page.get_by_role("button", name="Constants").click()
    assert [label for label in labels(page, "tosa") if "%" in label] == [
        f"%{op.index}" for op in program.ops
    ]


def test_a_click_on_an_op_lights_up_its_node_line_and_module(page, program):
    (op,) = program.find(node="tanh_1")
    labelled(page, "tosa", f"%{op.index}").click()
    assert labels(page, "aten", ".lit") == ["tanh_1"]
    (source,) = rows(page, "source", ".direct")
    assert source.startswith(f"{op.origins[0].source.line} return torch.tanh(y)")
    (caller,) = rows(page, "source", ".lit:not(.direct)")
    assert caller.endswith("x = block(x)")
    assert rows(page, "modules", ".direct") == ["▾1 Block"]
    assert f"op {op.index}: tosa.tanh" in details(page)
    assert "tanh_1 aten.tanh.default in blocks.1" in details(page)


def test_clicks_light_up_what_find_returns(page, program, place):
    row(page, "source", "y = self.fc(x)").click()
    assert labels(page, "tosa", ".lit") == work(program.find(line=place(Block, "y = self.fc")))
    assert labels(page, "aten", ".lit") == ["permute", "addmm", "permute_1", "addmm_1"]
    row(page, "source", "x = block(x)").click()
    assert labels(page, "tosa", ".lit") == work(program.find(line=place(Net, "block(x)")))
    labelled(page, "aten", "addmm_1").click()
    assert labels(page, "tosa", ".lit") == work(program.find(node="addmm_1"))
    for text, module in (("1 Block", "blocks.1"), ("blocks", "blocks")):
        row(page, "modules", text).click()
        assert labels(page, "tosa", ".lit") == work(program.find(module=module))


def test_a_merged_op_shows_each_origin_and_the_pass(page):
    row(page, "tosa", "abs").click()
    assert labels(page, "aten", ".lit") == ["abs_1", "abs_2"]
    assert "its abs was merged into abs_1 by cse" in details(page)


def test_links_follow_operands_even_to_hidden_constants(page, program):
    row(page, "tosa", "transpose").click()
    weight = program.find(node="p_blocks_0_fc_weight")[0]
    page.locator("#details").get_by_role("button", name=f"%{weight.index}", exact=True).click()
    assert selected(page) == f"%{weight.index} const 4x4xf32 blocks.0.fc.weight"


def test_dead_origins_are_shown(page):
    page.get_by_role("button", name="1 dead").click()
    assert labels(page, "aten", ".dead.lit") == ["cos"]
    (line,) = rows(page, "source", ".dead.lit")
    assert line.endswith("x.cos()")
    assert rows(page, "tosa", ".lit") == []
    assert "removed by decomposition" in details(page)


def test_markup_stays_text(show, program):
    page = show(program, title=HOSTILE)
    assert page.locator("h1").inner_text() == HOSTILE
    line = row(page, "source", "torch.tanh")
    assert line.inner_text().endswith(f"return torch.tanh(y)  # {HOSTILE}")
    line.click()
    assert HOSTILE in details(page)
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_markup_in_the_names_of_a_loaded_file_stays_text(show, inputs, tmp_path):
    text = (inputs / "net.v1.mlir").read_text()
    for name in ("abs_1", "fc", "forward", "/models/net.py", "x"):
        text = text.replace(f'"{name}"', f'"{HOSTILE}\\FF"')
    (tmp_path / "odd.mlir").write_text(text)
    page = show(etymon.load(tmp_path / "odd.mlir"))
    row(page, "tosa", "abs").click()
    for part in ("#modules", "#aten", "#tosa", "#details"):
        assert HOSTILE in page.locator(part).inner_text()
    assert page.locator("img").count() == 0


def test_search_steps_through_its_matches(page, program, place):
    first, second = work(op for op in program.ops if op.name == "tosa.matmul")
    page.keyboard.press("/")
    page.keyboard.type("MatMul")
    assert labels(page, "tosa", ".match") == [first, second]
    assert selected(page).startswith(first)
    page.keyboard.press("Enter")
    assert (selected(page).split()[0], page.locator("#matches").inner_text()) == (second, "2 of 2")
    line = place(Net, "x.cos()").rpartition("/")[2]
    for query, expected in {
        "matmul blocks.1": second,
        "blocks.1": "1 Block",
        first[1:]: f"{first} matmul",
        line: "x.cos()",
    }.items():
        page.locator("#search").fill(query)
        assert expected in selected(page)
    page.locator("#search").fill("no such thing(")
    assert page.locator("#matches").inner_text() == "no match"


def test_the_keyboard_reaches_every_pane(page, program):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
        return selected(page)

    assert press("ArrowDown") == "x input 2x4xf32"
    assert press("End", "ArrowUp").startswith(f"%{program.ops[-1].index} add")
    assert press("ArrowLeft", "Enter").startswith("add add.Tensor")
    assert press("ArrowLeft", "Enter").endswith("return x.abs() + x.abs()")
    assert press("ArrowLeft", "Home", "j") == "▾blocks"
    assert press("Space") == "▸blocks"
    assert len(rows(page, "modules")) == 2
    assert press("ArrowRight", "ArrowRight", "n", "Enter").startswith("addmm")
    page.keyboard.press("Escape")
    assert page.locator(".lit").count() == 0
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_be_visible()


def test_the_address_names_the_selected_op(page, program, open_page, tmp_path):
    (op,) = program.find(node="tanh")
    labelled(page, "tosa", f"%{op.index}").click()
    page.wait_for_url(f"**/report.html#op={op.index}")
    assert selected(open_page(tmp_path / "report.html", f"#op={op.index}")) == selected(page)


def test_the_theme_follows_the_system_until_it_is_switched(page):
    body, white = page.locator("body"), "rgb(255, 255, 255)"
    expect(body).to_have_css("background-color", white)
    page.emulate_media(color_scheme="dark")
    expect(body).not_to_have_css("background-color", white)
    page.keyboard.press("t")
    expect(body).to_have_css("background-color", white)


def test_dragging_an_edge_resizes_the_panes(page):
    before = page.locator("#source").bounding_box()
    edge = before["x"] + before["width"]
    page.mouse.move(edge, 300)
    page.mouse.down()
    page.mouse.move(edge + 100, 300)
    page.mouse.up()
    width = page.locator("#source").bounding_box()["width"]
    assert width == pytest.approx(before["width"] + 100, abs=2)


@pytest.mark.parametrize("name", ["net.v1.mlir", "net.v1.tosa"])
def test_a_loaded_program_shows_what_its_origins_hold(show, inputs, name):
    page = show(etymon.load(inputs / name))
    row(page, "tosa", "matmul").click()
    assert rows(page, "aten", ".lit") == ["addmm addmm fc"]
    assert rows(page, "source", ".direct") == [
        '20 return {"y": self.magnitude(self.fc(x)), "scale": 2}'
    ]
    assert rows(page, "source", ".heading")[0] == "net.py (file not read)"
    expect(page.get_by_role("button", name="Time")).to_be_disabled()


def test_plain_locations_and_ops_without_origins(show, inputs):
    page = show(etymon.load(inputs / "foreign.mlir"))
    row(page, "tosa", "add").click()
    assert rows(page, "source", ".lit") == ["7 text not known"]
    assert labels(page, "aten", ".lit") == ["shift"]
    page.get_by_role("button", name="1 without an origin").click()
    assert labels(page, "tosa", ".lit") == ["%0"]


@pytest.mark.parametrize("name", ["branches/tosa.tosa", "halves/json.tosa"])
def test_each_row_of_another_compilers_file_can_be_selected(show, inputs, name):
    program = etymon.load(inputs / "executorch" / name)
    page = show(program)
    page.keyboard.press("c")
    # Keys that are sent from inside the page spare a round trip for each row.
    headings = page.evaluate(
        """() => {
            const headings = [];
            while (headings.at(-1) !== "func.return" && headings.length < 500) {
                document.activeElement.dispatchEvent(
                    new KeyboardEvent("keydown", {key: "j", bubbles: true}));
                headings.push(document.querySelector("#details h3").textContent);
            }
            return headings;
        }"""
    )
    assert [text for text in headings if text.startswith("op ")] == [
        f"op {op.index}: {op.name}" for op in program.ops
    ]


def test_a_file_that_changed_shows_the_lines_as_they_were(show, inputs, tmp_path):
    script = shutil.copy(inputs / "net.py", tmp_path / "edited.py")
    spec = importlib.util.spec_from_file_location("edited", script)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    program = etymon.capture(*module.build())
    script.write_text("# A new line.\n" + script.read_text())
    assert rows(show(program), "source")[:2] == [
        "edited.py (changed since capture)",
        "14 a = x.abs()",
    ]


def test_ten_thousand_ops_open_within_two_seconds(open_page, tmp_path):
    write_chain(tmp_path / "long.mlir", 10_000)
    etymon.load(tmp_path / "long.mlir").report(tmp_path / "long.html")
    page = open_page(tmp_path / "long.html")
    labelled(page, "tosa", "%0").wait_for()
    # The processor time of all the page's threads, which other load does not stretch.
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable")
    metrics = session.send("Performance.getMetrics")["metrics"]
    assert 0.05 < next(each["value"] for each in metrics if each["name"] == "ProcessTime") < 2
    assert page.locator(".row").count() < 300

    page.locator("#search").fill("tanh_9876")
    assert labels(page, "tosa", ".lit") == ["%9876"]
    assert rows(page, "source", ".direct") == ["9877 x9876 = torch.tanh(x)"]
    assert rows(page, "modules", ".direct") == ["76 Layer"]
    for pane in ("modules", "source", "aten", "tosa"):
        expect(page.locator(f"#{pane} .direct")).to_be_in_viewport()
    page.locator("#tosa .scroller").hover()
    page.mouse.wheel(0, 1e6)
    expect(labelled(page, "tosa", "%9999")).to_be_in_viewport()
