image: warehouse.pgm
mode: trinary
resolution: 0.05
origin: [-11.525, -7.525, 0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
