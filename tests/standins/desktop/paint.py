"""Screenshots of the message list."""

from PIL import Image, ImageDraw

from standins.desktop.app import ME, NOTICE
from standins.desktop.layout import MESSAGES, in_view, message_rows

# The background, another's bubble, one's own, and text.
LIGHT, DARK = ("#ededed", "#ffffff", "#95ec69", "#191919"), ("#191919", "#2e2e2e", "#35d28d", "#d5d5d5")


def paint(app, area):
    """A part of the screen, given as a frame in points."""
    scale, (background, theirs, mine, ink) = app.scale, DARK if app.dark else LIGHT
    picture = Image.new("RGB", (round(area[2] * scale), round(area[3] * scale)), background)
    if app.blank_captures:
        return picture
    draw, left, right = ImageDraw.Draw(picture), MESSAGES[0], MESSAGES[0] + MESSAGES[2]

    def at(x, y):
        return (x - area[0]) * scale, (y - area[1]) * scale

    def box(x, y, width, height, colour):
        draw.rectangle([at(x, y), at(x + width, y + height)], colour)

    for message, top, height in message_rows(app):
        if not in_view(MESSAGES, top, height):
            continue
        if message.sender == NOTICE:
            box(left + 330, top + 14, 40, 12, "#999999")
            continue
        own, width = message.sender == ME, 160 if message.picture else min(540, 24 + 14 * len(message.text))
        named = 20 * (app.current.members is not None and not own)
        box(right - 56 if own else left + 20, top + 10, 36, 36, "#7a5c99")
        bubble = right - 66 - width if own else left + 66
        colour = "#3aa655" if message.picture else mine if own else theirs  # a photograph may be green
        box(bubble, top + 10 + named, width, height - 20 - named, colour)
        box(bubble + 12, top + 22 + named, width - 24, 12, ink)
        if named and message.sender.isascii():
            draw.text(at(left + 68, top + 10), message.sender, "#888888", font_size=12 * scale)
    box(right - 10, MESSAGES[1], 7, MESSAGES[3], "#aaaaaa")  # the scrollbar
    return picture
