"""The built-in grammars."""

# The vector sums of the paper's grammar all come to a multiple of N, so <v> stands for the sum of
# its vector. The productions keep their published order, and so their codons.
PAPER = """
<criterion> ::= sum_cells(<x>)
<x> ::= (<x> + <x>) | (<x> - <x>) | (<x> / <x>) | (<x> * <x>) | log10(<x>) | <v>
      | K | N | sin(<x>) | cos(<x>) | n_bc
<v> ::= N | N | (<x> * <v>) | (<v> / <x>)
"""

EXTENDED = """
<criterion> ::= <quality> | <quality> * (1 + <bonus>) | <quality> + <weight> * <bonus>
<quality> ::= gain | gain / split_info | gini_gain | <x>
<bonus> ::= margin | <weight> * margin | <x>
<weight> ::= 0.1 | 0.5 | 1 | 2
<x> ::= gain | split_info | gini_gain | margin | <weight> | (<x> + <x>) | (<x> * <x>)
"""

GRAMMARS = {"paper": PAPER, "extended": EXTENDED}

# Known criteria for the first generation, as the productions that derive them.
FOUNDERS: dict[str, list[tuple[int, ...]]] = {"extended": [(0, 0), (0, 1), (0, 2), (1, 1, 0)]}
