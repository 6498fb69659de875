"""How a target looked while it was surely tracked, so that it is known when it comes back."""

from contour_localiser.contour.fitting import Fit
from contour_localiser.geometry.shapes import Floats
from contour_localiser.tracking.memory import Memory

_PAGES = 16
_KNOWN = 0.7  # The mean likeness from which a look needs no page of its own.


class Album:
    """Still memories of one view, shared by its tracks. The one least lately matched goes first."""

    def __init__(self) -> None:
        self._pages: list[Memory] = []

    def __bool__(self) -> bool:
        return bool(self._pages)

    def note(self, colours: Floats, fit: Fit) -> None:
        """Keep the look of one shape, unless a page has it."""
        for page in reversed(self._pages):
            if page.likeness(colours).mean() > _KNOWN:
                self._pages.remove(page)
                break
        else:
            page = Memory(colours[0], fit)
        self._pages = [*self._pages[1 - _PAGES :], page]

    def recall(self, colours: Floats, fit: Fit) -> float:
        """The best log ratio that any page gives any of some shapes."""
        return max(float(page.weigh(colours, fit).log_ratios.max()) for page in self._pages)
