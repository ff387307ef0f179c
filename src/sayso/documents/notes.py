"""Warnings that a collection's search is degraded, such as by a missing model."""

from sayso.progress import Progress


class Notes:
    """One note per topic: shown once, and kept for reports until it is cleared."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._by_topic: dict[str, str] = {}

    def __contains__(self, topic: str) -> bool:
        return topic in self._by_topic

    def all(self) -> tuple[str, ...]:
        return tuple(self._by_topic.values())

    def add(self, topic: str, text: str) -> None:
        if self._by_topic.get(topic) != text:
            self._by_topic[topic] = text
            self._progress.note(text)

    def clear(self, topic: str) -> None:
        self._by_topic.pop(topic, None)
