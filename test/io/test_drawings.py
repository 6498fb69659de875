import numpy as np
import pytest

from contour_localiser.errors import InputError
from contour_localiser.geometry import polygons
from contour_localiser.io.drawings import read_drawing

ezdxf = pytest.importorskip("ezdxf")
pytest.importorskip("svgelements")

# An L, 80 x 50, as it is seen: y is down.
CORNERS = np.array([[0, 0], [30, 0], [30, 30], [80, 30], [80, 50], [0, 50]], float)
PATH = '<path id="part" d="M0 0 H30 V30 H80 V50 H0 Z"/>'


def svg(folder, body, page='width="210mm" height="297mm" viewBox="0 0 210 297"'):
    path = folder / "pièce.SVG"
    path.write_text(f'<svg xmlns="http://www.w3.org/2000/svg" {page}>{body}</svg>', "utf-8-sig")
    return path


def dxf(folder, draw, units=4):
    document = ezdxf.new(setup=["linetypes"], units=units)
    draw(document.modelspace())
    document.saveas(folder / "part.dxf")
    return folder / "part.dxf"


def loose_lines(space):
    upright = CORNERS * (1, -1) + (500, 200)
    for k in (3, 0, 5, 1, 4, 2, 0):
        ends = upright[k], upright[k - 1]
        space.add_line(*ends[:: 1 if k % 2 else -1], dxfattribs={"layer": "cut"})


def assert_is_the_l(part, width):
    assert part.width == pytest.approx(width, rel=1e-4)
    points = part.outline - part.outline.min(axis=0)
    points *= 80 / points[:, 0].max()
    assert polygons.distances(points, CORNERS).max() < 0.05
    assert polygons.distances(CORNERS, points).max() < 0.05


@pytest.mark.parametrize(
    ("page", "width"),
    [
        ('width="210mm" height="297mm" viewBox="0 0 210 297"', 0.08),
        ('width="8cm" height="5cm" viewBox="0 0 80 50"', 0.08),
        ('width="2in" height="2in" viewBox="-10 -10 100 100"', 0.04064),
        ('width="144pt" height="144pt" viewBox="0 0 144 144"', 80 * 0.0254 / 72),
        ('width="100mm" height="100mm"', 80 * 0.0254 / 96),
    ],
)
def test_an_svg_has_its_real_size(tmp_path, page, width):
    assert_is_the_l(read_drawing(svg(tmp_path, PATH, page)), width)


def test_transforms_apply_and_backgrounds_and_hidden_shapes_do_not_count(tmp_path):
    body = (
        '<rect width="210" height="297" fill="#fff"/><circle r="200" style="display:none"/>'
        f'<defs><circle r="150"/></defs><g transform="translate(9 9) scale(2)">{PATH}</g>'
        '<text x="5" y="200">Bracket</text>'
    )
    assert_is_the_l(read_drawing(svg(tmp_path, body)), 0.16)


def test_curves_are_followed(tmp_path):
    for path in (
        svg(tmp_path, '<circle cx="50" cy="50" r="20"/>'),
        dxf(tmp_path, lambda s: s.add_lwpolyline([(0, 0, 1), (40, 0, 1)], "xyb", close=True)),
    ):
        part = read_drawing(path)
        assert part.width == pytest.approx(0.04, rel=1e-3)
        rim = polygons.resample(part.outline, 500) - (319.5, 239.5)
        assert np.abs(np.hypot(*rim.T) - 100).max() < 0.15


def test_loose_dxf_lines_are_joined_and_annotation_is_left_out(tmp_path):
    def draw(space):
        loose_lines(space)
        space.add_circle((515, 185), 6)
        space.add_line((480, 185), (550, 185))
        space.add_circle((540, 175), 70, dxfattribs={"linetype": "CENTER"})
        space.add_linear_dim((500, 130), (500, 150), (580, 150)).render()

    part = read_drawing(dxf(tmp_path, draw))
    assert_is_the_l(part, 0.08)
    x, y = np.rint(part.outline.min(axis=0) + 15 * 2.5).astype(int)
    assert part.picture[y, x] == part.picture[0, 0] != part.picture[y + 40, x]


def test_dxf_blocks_and_inches(tmp_path):
    def draw(space):
        loose_lines(space.doc.blocks.new("part"))
        space.add_blockref("part", (7, 7), dxfattribs={"xscale": 0.1, "yscale": 0.1})

    assert_is_the_l(read_drawing(dxf(tmp_path, draw, units=1)), 8 * 0.0254)


def test_a_drawing_without_units_has_no_size_unless_given_one(tmp_path, caplog):
    for path in (svg(tmp_path, PATH, 'viewBox="0 0 99 99"'), dxf(tmp_path, loose_lines, units=0)):
        assert read_drawing(path).width is None
        assert_is_the_l(read_drawing(path, width=0.3), 0.3)
    assert caplog.text.count("--width") == 2


def test_a_sheet_or_a_second_part_needs_a_choice(tmp_path):
    def draw(space):
        loose_lines(space)
        space.add_lwpolyline([(400, 100), (677, 100), (677, 290), (400, 290)], close=True)

    two = svg(tmp_path, PATH + '<circle id="nut" cx="150" cy="90" r="20"/>')
    for path, layer in ((dxf(tmp_path, draw), "cut"), (two, "part")):
        with pytest.raises(InputError, match=f"--category: .*{layer}"):
            read_drawing(path)
        assert_is_the_l(read_drawing(path, layer), 0.08)


def test_a_drawing_must_enclose_something(tmp_path):
    body = '<path d="M0 0 H30 V30" fill="none" stroke="red"/>'
    with pytest.raises(InputError, match="no closed outline"):
        read_drawing(svg(tmp_path, body))


@pytest.mark.parametrize("name", ["a.svg", "a.dxf"])
@pytest.mark.parametrize("text", ["", "<svg", "<html/>", "words\n"])
def test_a_damaged_drawing_is_refused(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=name):
        read_drawing(tmp_path / name)


@pytest.mark.parametrize("ending", [b"  \n", b"\t\r\n", b"\r"])
def test_a_dxf_may_have_padding_and_any_line_ending(tmp_path, ending):
    path = dxf(tmp_path, loose_lines)
    path.write_bytes(path.read_bytes().replace(b"\n", ending))
    assert_is_the_l(read_drawing(path, "cut"), 0.08)
