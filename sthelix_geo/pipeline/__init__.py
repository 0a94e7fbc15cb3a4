"""`build`: from any source, through the record of a run, to helixes.

`building` is the entry. `parts` reads the source, `observe` adds it to the `record`, and `derive` has `assemble` make
the helixes of the objects that have ended. `append` carries an earlier result on.
"""
