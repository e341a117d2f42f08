"""One race, without and with a version check. Appends to lost-write.jsonl and refused-write.jsonl."""

from boardwatch_recorder import Recorder


class VersionedBoard:
    def __init__(self, name: str, *, check: bool) -> None:
        self.check = check
        self.version = 0
        self.written_at: dict[str, int] = {}
        self.recorder = Recorder(f"{name}.jsonl", clock=None)
        self.recorder.declare(["destino", "noches", "coste", "hotel"])

    def read(self, writer: str, field: str, note: str) -> int:
        self.recorder.read(writer, field, note=note)
        return self.version

    def write(self, writer: str, field: str, value: object, base: int, note: str) -> bool:
        if self.check and self.written_at.get(field, 0) > base:
            self.recorder.write(writer, field, value, base=base, accepted=False, note=note)
            return False
        self.version += 1
        self.written_at[field] = self.version
        self.recorder.write(writer, field, value, base=base, version=self.version, note=note)
        return True


def lost_write() -> None:
    board = VersionedBoard("lost-write", check=False)
    precios = board.read("precios", "coste", "Agents plan a trip. precios reads coste at version 0: it is empty.")
    lector = board.read("lector", "coste", "lector reads version 0 too. Both now set out to find the cost.")
    board.write(
        "agenda", "destino", "Sevilla", 0, "While they work, the board moves on. Each write raises its version."
    )
    board.write("agenda", "noches", 2, 1, "Writes to different fields cannot harm each other.")
    board.write("precios", "coste", "108 euros", precios, "precios finishes first, with today's price: 108 euros.")
    board.write(
        "reservas", "hotel", "La Giralda", 3, "lector is still reading an old brochure. It believes coste is empty."
    )
    board.write(
        "lector",
        "coste",
        "120 euros",
        lector,
        "lector writes from version 0 and erases 108 euros, which it never saw. Nobody gets an error: a lost write.",
    )


def refused_write() -> None:
    board = VersionedBoard("refused-write", check=True)
    precios = board.read("precios", "coste", "The same race, but this board checks versions. precios reads version 0.")
    lector = board.read(
        "lector", "coste", "lector reads version 0 too. Each write must name the version it read: its base."
    )
    board.write("agenda", "destino", "Sevilla", 0, "The board is at version 1, but coste has not changed.")
    board.write(
        "precios",
        "coste",
        "108 euros",
        precios,
        "Base 0 is old, yet nobody has written coste since. The write is accepted.",
    )
    if not board.write(
        "lector",
        "coste",
        "120 euros",
        lector,
        "coste has changed since version 0, so this write is refused. 108 euros is safe.",
    ):
        lector = board.read(
            "lector", "coste", "A refusal tells lector that it missed something. It reads again and sees 108 euros."
        )
        board.write(
            "lector",
            "coste",
            "108 euros (list price 120)",
            lector,
            "lector decides again, knowing both prices. Its base is fresh, and nothing is lost.",
        )


if __name__ == "__main__":
    lost_write()
    refused_write()
