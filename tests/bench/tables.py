"""Lays figures out as Markdown tables, and puts them into a page."""

import re
from collections import defaultdict


def show(number: float) -> str:
    if 0 < number < 0.001:
        return "<0.001"
    return f"{number:,.0f}" if number >= 99.95 else f"{number:.3g}" if number >= 1 else f"{number:.2g}"


def line_of(cells: list[str]) -> str:
    return "| " + " | ".join(cells) + " |"


class Table:
    """Rows and columns come in the order of their first cells."""

    def __init__(self) -> None:
        self.columns: list[str] = []
        self.rows: dict[str, dict[str, list[float | str]]] = {}

    def add(self, row: str, column: str | int, *values: float | str) -> None:
        """The values of one cell are shown with slashes between them."""
        if str(column) not in self.columns:
            self.columns.append(str(column))
        self.rows.setdefault(row, {}).setdefault(str(column), []).extend(values)

    def number(self, row: str, column: str | int) -> float:
        return float(self.rows[row][str(column)][0])

    def markdown(self, corner: str) -> str:
        lines = [line_of([corner, *(show(int(name)) if name.isdigit() else name for name in self.columns)]),
                 "|---" * (len(self.columns) + 1) + "|"]
        for row, cells in self.rows.items():
            texts = (" / ".join(value if isinstance(value, str) else show(value) for value in cells.get(column, []))
                     for column in self.columns)
            lines.append(line_of([row, *texts]))
        return "\n".join(lines)


class Tables(defaultdict[str, Table]):
    """Each is named by its top left cell."""

    def __init__(self) -> None:
        super().__init__(Table)

    def read(self, output: str) -> "Tables":
        """Takes the lines that cells.hpp describes, and ignores all others."""
        for corner, row, column, number in re.findall(r"^(.+) \| (.+) \| (.+) \| (\S+)$", output, re.MULTILINE):
            self[corner].add(row, column, float(number))
        return self

    def markdown(self) -> str:
        return "\n\n".join(table.markdown(corner) for corner, table in self.items())


def replace(page: str, name: str, tables: Tables) -> str:
    """Replaces what is between the lines `<!-- NAME -->` and `<!-- end -->`, if the page has them."""
    return re.sub(f"<!-- {name} -->\n.*?<!-- end -->",
                  lambda _: f"<!-- {name} -->\n\n{tables.markdown()}\n\n<!-- end -->", page, flags=re.DOTALL)
