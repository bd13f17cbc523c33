// Buttons, pictures, voice notes and keys.
import { complain, pageIn } from "./shared.js";

const lightbox = document.querySelector(".lightbox");

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target && !event.ctrlKey && !event.metaKey && !event.altKey) handle(target, event);
  });
}

// The cookie has taken over, and the token should not be left on screen.
const address = new URL(location);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

const tab = document.querySelector(".tabs [aria-current]");
if (tab) tab.parentElement.scrollLeft = tab.offsetLeft - innerWidth / 2;

function prefer(name, value) {
  document.cookie = `oracle_${name}=${value}; Path=/; Max-Age=31536000; SameSite=Lax`;
}

on("click", "[data-switch-language]", (button) => {
  prefer("language", button.dataset.switchLanguage);
  location.reload();
});

on("click", "[data-switch-theme]", () => {
  const sheet = document.querySelector("link[media]");
  const wasDark = matchMedia(sheet.media).matches;
  sheet.media = wasDark ? "not all" : "all";
  prefer("theme", wasDark ? "light" : "dark");
});

// An answer takes a while and costs money, so a question goes once.
on("submit", ".composer", (form, event) => {
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
});
addEventListener("pageshow", () => document.querySelector(".composer")?.removeAttribute("aria-busy"));

let shownPicture;

function showPicture(link) {
  shownPicture = link;
  lightbox.querySelector("img").src = lightbox.querySelector("[data-original]").href = link.href;
  lightbox.querySelector("img").alt = link.querySelector("img").alt;
  Object.assign(lightbox.querySelector("[data-in-chat]"), { href: link.dataset.picture, hidden: !link.dataset.picture });
  if (!lightbox.open) lightbox.showModal();
}

on("click", "[data-picture]", (link, event) => {
  event.preventDefault();
  showPicture(link);
});
on("click", ".lightbox", (_, event) => event.target.closest("form") || lightbox.close());
on("keydown", ".lightbox", (_, event) => {
  const pictures = [...document.querySelectorAll("[data-picture]")];
  const next = pictures[pictures.indexOf(shownPicture) + { ArrowLeft: -1, ArrowRight: 1 }[event.key]];
  if (next) showPicture(next);
});

let playing;

on("click", "[data-voice]", (button) => {
  const wasPlaying = button.ariaPressed === "true";
  playing?.pause();
  if (wasPlaying) return;
  const sound = (playing = new Audio(button.dataset.voice));
  const clock = () => (button.lastChild.textContent = `${Math.floor(sound.currentTime)}″ / ${Math.ceil(sound.duration)}″`);
  sound.onplaying = () => (button.ariaPressed = "true");
  sound.onpause = () => (button.ariaPressed = "false");
  sound.ontimeupdate = clock;
  sound.onended = () => (button.lastChild.textContent = `${Math.ceil(sound.duration)}″`);
  sound.play().catch(async (error) => {
    if (error.name === "AbortError") return;
    const page = await fetch(sound.src).then(pageIn, () => null);
    complain(page?.querySelector(".empty h2")?.textContent);
  });
});

// A chart is one stop for Tab, and the arrows move within it.
for (const chart of document.querySelectorAll(".chart")) {
  chart.querySelectorAll("a").forEach((mark, index) => mark.setAttribute("tabindex", index ? -1 : 0));
}
on("keydown", ".chart a", (mark, event) => {
  const direction = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  if (!direction) return;
  event.preventDefault();
  const [dx, dy] = direction;
  const foot = (link) => ((box) => [box.x, box.y + box.height])(link.getBBox());
  const [x, y] = foot(mark);
  let best = { distance: Infinity };
  for (const other of mark.parentElement.querySelectorAll("a")) {
    const [toX, toY] = foot(other);
    const ahead = (toX - x) * dx + (toY - y) * dy;
    const distance = ahead + 100 * Math.abs((toX - x) * dy + (toY - y) * dx);
    if (ahead > 1 && distance < best.distance) best = { other, distance };
  }
  if (!best.other) return;
  mark.setAttribute("tabindex", -1);
  best.other.setAttribute("tabindex", 0);
  best.other.focus();
});

on("keydown", "body", (_, event) => {
  if (event.target.closest("input, textarea, select, dialog")) return;
  if (event.key === "/") {
    event.preventDefault();
    const box = document.querySelector("main [name=q]");
    if (box) box.select();
    else location = document.querySelector(".tabs [href$=search]")?.href ?? "/search";
  } else if (event.key === "d") {
    event.preventDefault();
    document.querySelector(".jump input")?.focus();
  } else if (event.key === "j" || event.key === "k") {
    const rows = [...document.querySelectorAll("main :is(.message, .notice[id], .hit, .tile)")];
    const at = rows.findIndex((row) => row.contains(document.activeElement));
    const onScreen = rows.find((row) => row.getBoundingClientRect().top > 100);
    (at < 0 ? onScreen : rows[at + (event.key === "j" ? 1 : -1)])?.focus();
  }
});
