"""Make docs/images/demo.png, the picture that ``sthelix demo`` draws."""

from pathlib import Path

from PIL import Image

import sthelix_geo
from sthelix_geo.plot.sheet import save_sheet

path = Path(__file__).parents[1] / "images" / "demo.png"
helixes = sthelix_geo.build(sthelix_geo.synthetic.scene(), id_field="name")
save_sheet(helixes, path, title="A generated storm and fire (not real data)", overwrite=True)
Image.open(path).convert("RGB").save(path, optimize=True)
