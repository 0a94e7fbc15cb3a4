"""The colours that pictures and QGIS styles share. Readers with any kind of colour blindness can tell them apart."""

RED, BLUE, GREEN, PINK, AMBER, SKY, OLIVE = "#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#b8a900"
INK, GREY, SILVER = "#1b2430", "#66707c", "#b0b0b0"
