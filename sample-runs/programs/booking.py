"""A board of fixed fields. Appends to first-write.jsonl, booking.jsonl and typo.jsonl in the current folder."""

from boardwatch_recorder import Recorder

FIELDS = ["member", "room", "tier", "hours", "price_cents", "booking_id"]
CENTS_AN_HOUR = {"Atlas": 1500, "Birch": 900}


class Board:
    def __init__(self, name: str) -> None:
        self.values: dict[str, str | int] = {}
        self.recorder = Recorder(f"{name}.jsonl", clock=None)
        self.recorder.declare(FIELDS)

    def write(self, writer: str, field: str, value: str | int, note: str) -> None:
        self.values[field] = value
        self.recorder.write(writer, field, value, note=note)

    def price(self) -> int:
        return CENTS_AN_HOUR.get(str(self.values.get("room")), 0) * int(self.values["hours"])


def first_write() -> None:
    board = Board("first-write")
    board.recorder.read("supervisor", note="A blackboard is a set of fields that all agents share. It starts empty.")
    board.write(
        "supervisor", "member", "Ana", "The first write. The board shows the value; the log keeps who wrote it."
    )
    board.recorder.read("rooms", "member", note="Nobody called rooms. It looks at the board and finds work to do.")
    board.write("rooms", "room", "Birch", "A write changes one field and takes the next number in the log, its seq.")
    board.write(
        "rooms", "room", "Atlas", "A new value replaces the old one. Only the log remembers Birch: step back to see."
    )


def booking() -> None:
    board = Board("booking")
    board.write("supervisor", "member", "Ana", "Ana wants a room. The supervisor puts her request on the board.")
    board.write("supervisor", "hours", 2, "Each fact has a field of its own, so agents need not parse a sentence.")
    board.write("members", "tier", "gold", "The members agent finds Ana's name there and adds what it alone knows.")
    board.write("rooms", "room", "Atlas", "The rooms agent picks a room. It need not know who will use the answer.")
    board.write(
        "pricing", "price_cents", board.price(), "Pricing builds on two others' work: 2 hours of Atlas at 1500."
    )
    board.write("bookings", "booking_id", "B-1042", "Every field is filled, and no agent ever spoke to another.")


def typo() -> None:
    board = Board("typo")
    board.write("supervisor", "member", "Ana", "The same room booking, with one slip in it. Watch the room field.")
    board.write("supervisor", "hours", 2, "This board takes any field name that it is given.")
    board.write("members", "tier", "gold", "So far each write has landed in a declared field.")
    board.write(
        "rooms", "rooom", "Atlas", "Three o's. The write succeeds and makes a new field, while room stays empty."
    )
    board.write(
        "pricing",
        "price_cents",
        board.price(),
        "Pricing finds no room and charges 0. The symptom is here; the cause is one step back.",
    )
    board.write(
        "bookings",
        "booking_id",
        "B-1042",
        "A free booking of no room, and no error. The cure: refuse fields that were not declared.",
    )


if __name__ == "__main__":
    first_write()
    booking()
    typo()
