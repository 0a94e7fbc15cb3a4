"""The colours that pictures and QGIS styles share. Readers with any kind of colour blindness can tell them apart."""

RED = "#d55e00"
BLUE = "#0072b2"
GREEN = "#009e73"
PINK = "#cc79a7"
AMBER = "#e69f00"
SKY = "#56b4e9"
OLIVE = "#b8a900"

INK = "#1b2430"
GREY = "#66707c"
SILVER = "#b0b0b0"
