"""Outlook's `.msg`, written here by hand since no library writes one."""

import struct

FREE, END, TABLE = 0xFFFFFFFF, 0xFFFFFFFE, 0xFFFFFFFD


def compound_file(tree):
    """Microsoft's container, for a few streams of under 64 bytes each, in folders."""
    entries, small = [["Root Entry", 5, FREE, FREE, 0, 0]], []

    def add(folder, parent):
        link = (parent, 3)
        for name, content in folder.items():
            link[0][link[1]] = len(entries)
            is_folder = isinstance(content, dict)
            entries.append(entry := [name, 1 if is_folder else 2, FREE, FREE, 0, 0])
            link = (entry, 2)
            if is_folder:
                add(content, entry)
            else:
                entry[4:] = len(small), len(content)
                small.append(content.ljust(64, b"\0"))

    add(tree, entries[0])
    entries[0][4:] = 3, 64 * len(small)
    directory = b"".join(
        struct.pack("<64sHBB3I36xIQ", name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, FREE, *rest)
        for name, kind, *rest in entries
    )
    header = struct.pack("<8s16x5H6x", bytes.fromhex("d0cf11e0a1b11ae1"), 0x3E, 4, 0xFFFE, 12, 6)
    header += struct.pack("<10I", 1, 1, 1, 0, 4096, 2, 1, END, 0, 0).ljust(472, b"\xff")
    table = struct.pack("<4I", TABLE, END, END, END).ljust(4096, b"\xff")
    chains = struct.pack("<I", END) * len(small)
    return b"".join(part.ljust(4096, b"\0") for part in (header, table, directory, chains, b"".join(small)))


def properties(header_size, values, numbers=()):
    """Each value is a stream, and is listed with its tag. Text has the type 1F, and bytes 102."""
    streams = {
        tag << 16 | (0x1F if isinstance(value, str) else 0x102): value.encode("utf-16-le")
        if isinstance(value, str)
        else value
        for tag, value in values.items()
    }
    listed = [*((tag, len(content)) for tag, content in streams.items()), *numbers]
    index = bytes(header_size) + b"".join(struct.pack("<IIQ", tag, 6, value) for tag, value in listed)
    return {"__properties_version1.0": index} | {
        f"__substg1.0_{tag:08X}": each for tag, each in streams.items()
    }


def test_a_message_gives_its_subject_body_and_attachment(blocks):
    subject, body, file_name, content, attached_by_value = 0x37, 0x1000, 0x3707, 0x3701, (0x37050003, 1)
    attachment = properties(8, {file_name: "plan.md", content: b"Bring a ladder."}, [attached_by_value])
    message = properties(32, {subject: "Café visit", body: "It is 21 April.\r\n\r\n> 3 April?"})
    found = blocks("a.msg", compound_file(message | {"__attach_version1.0_#00000000": attachment}))
    assert [(block.text, block.place) for block in found if block.kind != "heading"] == [
        ("It is 21 April.", "body"),
        ("3 April?", "quoted earlier message"),
        ("Bring a ladder.", "attachment plan.md"),
    ]
    assert found[0].text == "Café visit"


def test_someone_who_got_a_copy_is_not_an_addressee(blocks):
    subject, address, recipient_type = 0x37, 0x39FE, 0x0C150003
    recipients = {
        f"__recip_version1.0_#{kind:08}": properties(8, {address: f"{name}@a.test"}, [(recipient_type, kind)])
        for kind, name in enumerate(["ann", "bo", "cy"], 1)
    }
    found = blocks("a.msg", compound_file(properties(32, {subject: "Visit"}) | recipients))
    assert [block.text for block in found] == ["Visit", "To: ann@a.test", "Cc: bo@a.test"]
