"""The built-in grammars."""

# The vector sums of the paper's grammar all come to a multiple of N, so <v> stands for the sum of
# its vector. The productions keep their published order, and so their codons.
PAPER = """
<criterion> ::= sum_cells(<x>)
<x> ::= (<x> + <x>) | (<x> - <x>) | (<x> / <x>) | (<x> * <x>) | log10(<x>) | <v>
      | K | N | sin(<x>) | cos(<x>) | n_bc
<v> ::= N | N | (<x> * <v>) | (<v> / <x>)
"""

# A measure of purity, scaled by how clearly the feature parts the classes. Free-form terms are one
# production away, but few formulas start there: most of them overfit or grow degenerate trees.
EXTENDED = """
<criterion> ::= <purity> * <gap> * <spread> | <purity> * <gap> * <spread> | <purity> * <gap>
              | <purity> * <spread> | <purity> | <purity> * (1 + <weight> * <x>)
<purity> ::= gain | gini_gain | gain / split_info | gain / sqrt(split_info)
           | gini_gain / sqrt(split_info) | gain / (<weight> + split_info)
           | (gain + <weight> * gini_gain) | <sum>
<gap> ::= (1 + margin) | (<weight> + margin) | (1 + <weight> * margin) | (1 + sqrt(margin))
        | exp(margin)
<spread> ::= separation | sqrt(separation) | (<weight> + separation) | separation**<weight>
<weight> ::= 0.25 | 0.5 | 0.75 | 1.5 | 2 | 3
<sum> ::= (sum_cells(n_bc**2 / (n_b * n_c)) - 1)
        | sum_cells(abs(n_bc - n_b * n_c / N)) / N
        | (1 - sum_cells(sqrt(n_bc * n_b * n_c / N)) / N)
        | gain * sum_branches(<f>(n_b)) / sum_classes(<f>(n_c))
        | sum_cells(<f>(n_bc) * (n_bc / n_b - n_c / N))
<x> ::= margin | separation | gain | gini_gain | split_info | log2(B) / K | <f>(<x>)
      | (<x> <op> <x>) | min(<x>, <x>) | max(<x>, <x>)
<op> ::= + | - | * | /
<f> ::= sqrt | log2 | log10 | abs | sin | cos
"""

GRAMMARS = {"paper": PAPER, "extended": EXTENDED}

# Known criteria for the first generation, as the productions that derive them.
FOUNDERS: dict[str, list[tuple[int, ...]]] = {
    "extended": [
        *((4, purity) for purity in range(3)),  # gain, gini_gain and gain / split_info
        *((2, purity, 0) for purity in range(3)),  # each times (1 + margin)
        *((0, purity, 0, 0) for purity in range(4)),  # and times separation
    ]
}
