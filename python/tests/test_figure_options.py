"""Choosing and styling figures."""

from pathlib import Path

import ldp_welfare as lw
import pytest


def test_a_style_is_a_dict_or_a_file_and_the_data_are_the_summarys(tmp_path: Path) -> None:
    grid = {"d": [4, 16], "epsilon": 1, "n": 1e5}
    results = lw.sweep(grid=grid, patterns=["ties"], estimators=["minimax"], replicates=50, out=tmp_path / "r")
    file = tmp_path / "style.toml"
    file.write_text("font-size = 9\nestimator = [{ label = 'minimax', name = '=our_rule' }]")
    style = {"font_size": 9, "estimator": [{"label": "minimax", "name": "=our_rule"}]}
    figure = results.figure("coverage", where={"d": 16}, style=style)
    assert figure.encode("svg") == results.figure("coverage", where="d=16", style=file).encode("svg")
    assert "Only rows with d = 16" in figure.caption
    points = figure.data.filter(panel=1, kind="points")
    assert points["y"].to_list() == results.summary.filter(d=16)["coverage"].to_list()
    assert points["series"][0].startswith("=our_rule")
    written = results.figures(only=["coverage"], where={"d": 16}, style=style, format="csv")
    assert [path.read_bytes() for path in written.files] == [figure.save(tmp_path / "x.csv").read_bytes()]
    with pytest.raises(ValueError, match="nearest known key here is `width`"):
        results.figure("coverage", style={"widht": 89})
    with pytest.raises(ValueError, match="names no figure"):
        results.figures(only=[])


def test_a_saved_figure_replaces_only_a_figure(results: lw.Results) -> None:
    figure = results.figure("coverage")
    for name in ("mine.csv", "mine.svg", "mine.pdf", "mine.png"):
        Path(name).write_text("theta\n0.1\n")
        with pytest.raises(ValueError, match=name):
            figure.save(name)
        assert Path(name).read_text() == "theta\n0.1\n"
        Path(name).unlink()
        assert figure.save(name).read_bytes() == figure.save(name).read_bytes() == figure.encode(name[-3:])
