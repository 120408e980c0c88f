"""A typed rule as LaTeX."""

import re
from typing import TYPE_CHECKING

from eigenscope.rules.typed.syntax import Lines, Node

if TYPE_CHECKING:
    from eigenscope.rules.typed.shapes import Shapes

GREEK = "alpha beta gamma delta epsilon zeta eta theta kappa mu nu xi rho sigma tau phi chi psi omega"
SYMBOLS = {name: rf"\{name}" for name in GREEK.split()}
SYMBOLS |= {"lam": r"\lambda", "lambda_": r"\lambda", "Rtau": r"R_\tau", "x_lag": r"x_\tau"}
SUM, PRODUCT, POWER, ATOM = range(4)


def symbol(name: str) -> str:
    if name in SYMBOLS or len(name) == 1:
        return SYMBOLS.get(name, name)
    if numbered := re.fullmatch(r"([A-Za-z]+)_?(\d+)", name):
        return f"{symbol(numbered[1])}_{{{numbered[2]}}}"
    return r"\mathrm{" + name.replace("_", r"\_") + "}"


def equation(lines: Lines, shapes: "Shapes") -> str:
    def tex(node: Node, least: int = SUM) -> str:
        """In brackets, if it binds less tightly than `least`."""
        text, binding = bare(node)
        return text if binding >= least else rf"\left({text}\right)"

    def transposed(node: Node) -> str:
        return rf"{{{tex(node, ATOM)}}}^\top"

    def bare(node: Node) -> tuple[str, int]:
        if node.kind == "name":
            return symbol(node.text), ATOM
        if node.kind == "number":
            digits, _, exponent = f"{node.number:.12g}".partition("e")
            return (rf"{digits} \cdot 10^{{{int(exponent)}}}", PRODUCT) if exponent else (digits, ATOM)
        a, b = node.operands[0], node.operands[-1]
        left, right = len(shapes.of(a)), len(shapes.of(b))
        match node.kind:
            case "+" | "-":
                return f"{tex(a)} {node.kind} {tex(b, PRODUCT)}", SUM
            case "negative":
                return f"-{tex(a, PRODUCT)}", SUM
            case "*" if left and right:
                return rf"{tex(a, POWER)} \odot {tex(b, POWER)}", SUM
            case "*":
                # A product that is a number keeps its brackets, as in (w'R w) w.
                first, second = (
                    tex(x, POWER if x.kind == "@" and not shapes.of(x) else PRODUCT) for x in (a, b)
                )
                return first + (r" \cdot " if second[0].isdigit() else r"\,") + second, PRODUCT
            case "@":
                # A vector stands as a column, but a chain such as w'R w is written without brackets.
                if left == 1 and right == 2:
                    return rf"{transposed(b)}\,{tex(a, PRODUCT)}", PRODUCT
                return rf"{as_row(a) if left == 1 else tex(a, PRODUCT)}\,{tex(b, PRODUCT)}", PRODUCT
            case "outer":
                return rf"{tex(a, PRODUCT)}\,{transposed(b)}", PRODUCT
            case "/":
                return rf"\dfrac{{{tex(a)}}}{{{tex(b)}}}", POWER
            case "**":
                entrywise = r"\circ " if left == 2 else ""
                return f"{{{tex(a, ATOM)}}}^{{{entrywise}{tex(b)}}}", POWER
            case "T":
                return (transposed(a), POWER) if left == 2 else bare(a)
            case "inv":
                return f"{{{tex(a, ATOM)}}}^{{-1}}", POWER
            case "sqrt" if not left:
                return rf"\sqrt{{{tex(a)}}}", ATOM
            case "norm":
                return rf"\lVert {tex(a)} \rVert", ATOM
        return rf"\operatorname{{{node.kind}}}\left({tex(a)}\right)", ATOM

    def as_row(node: Node) -> str:
        if node.kind == "@" and len(shapes.of(node.operands[0])) == 1:
            return rf"{as_row(node.operands[0])}\,{tex(node.operands[1], PRODUCT)}"
        return transposed(node)

    def line(name: str, node: Node) -> str:
        return " ".join((symbol(name), r"\leftarrow" if name == shapes.letter else "=", tex(node)))

    return r",\quad ".join(line(name or shapes.letter, node) for name, node in lines)
