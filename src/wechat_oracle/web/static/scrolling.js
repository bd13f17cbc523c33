// Endless lists. Each page has one section with links to its neighbours, which are fetched as they come near.
import { complain, pageIn } from "./shared.js";

const MOST_SECTIONS = 10;
const NEAR_PIXELS = 1200;
const POLL_MILLISECONDS = 4000;

const list = document.querySelector("[data-endless]");
const isChat = list?.matches(".timeline");
const end = (side) => (side === "prev" ? list.firstElementChild : list.lastElementChild);
const link = (side) => end(side).querySelector(`.more[rel=${side}]`);
const atBottom = () => document.documentElement.scrollHeight - scrollY - innerHeight < 80;
const toBottom = () => scrollTo(0, document.documentElement.scrollHeight);
let busy = false;

/** Add the section on one side, and drop one from the other when there are many. What is on screen stays put. */
async function extend(side) {
  const response = await fetch(link(side).href);
  if (!response.ok) throw new Error(response.statusText);
  const section = (await pageIn(response)).querySelector("[data-endless] > section");
  if (!section) {
    link(side).hidden = true;
    return;
  }
  for (const row of section.querySelectorAll("[id]")) {
    if (document.getElementById(row.id)) row.remove(); // new messages have moved a list along
  }
  const anchor = end(side).querySelector("[id]") ?? end(side);
  const before = anchor.getBoundingClientRect().top;
  link(side).hidden = false;
  list[side === "prev" ? "prepend" : "append"](section);
  const far = end(side === "prev" ? "next" : "prev");
  const { top, bottom } = far.getBoundingClientRect();
  if (list.children.length > MOST_SECTIONS && (bottom < -2 * NEAR_PIXELS || top > innerHeight + 2 * NEAR_PIXELS)) {
    far.remove();
  }
  scrollBy(0, anchor.getBoundingClientRect().top - before);
}

function isNear(side) {
  if (!link(side) || link(side).hidden) return false;
  const { top } = link(side).getBoundingClientRect();
  return top > -NEAR_PIXELS && top < innerHeight + NEAR_PIXELS;
}

async function alone(work) {
  if (busy) return;
  busy = true;
  try {
    await work();
  } finally {
    busy = false;
  }
}

async function fill() {
  await alone(async () => {
    for (let side; (side = ["next", "prev"].find(isNear)); ) await extend(side);
  }).catch(() => complain());
  document.body.classList.toggle("at-latest", atBottom() && link("next")?.hidden !== false);
}

/** While the newest message is on screen, show those that are recorded after it. */
async function follow() {
  if (document.hidden || !link("next")?.hidden || !atBottom()) return;
  await alone(async () => {
    const newest = end("next");
    await extend("next");
    if (end("next") !== newest) toBottom();
  }).catch(() => {}); // nobody asked, so nobody is told
}

function show(message) {
  document.querySelector(".focus")?.classList.remove("focus");
  message.classList.add("focus");
  message.scrollIntoView({ block: message.offsetHeight > innerHeight / 2 ? "start" : "center" });
  message.focus({ preventScroll: true });
}

/** Keep in the address the message being read, so that Back and reload return to it. */
function rememberPlace() {
  const middle = [...list.querySelectorAll("[id]")].find((row) => row.getBoundingClientRect().bottom > innerHeight / 2);
  const atLatest = document.body.classList.contains("at-latest");
  if (!middle) return;
  history.replaceState(null, "", atLatest ? location.pathname : `?at=${middle.id.slice(1)}`);
  const day = middle.querySelector(".when")?.textContent.slice(0, 10);
  if (day) document.querySelector(".jump input").defaultValue = day;
}

if (isChat) {
  history.scrollRestoration = "manual";
  const focus = list.querySelector(".focus");
  if (focus) show(focus);
  else if (!new URLSearchParams(location.search).has("after")) toBottom();
  setInterval(follow, POLL_MILLISECONDS);

  let resting;
  addEventListener("scroll", () => {
    clearTimeout(resting);
    const { top, bottom } = list.querySelector(".focus")?.getBoundingClientRect() ?? {};
    if (!(bottom > 0 && top < innerHeight)) resting = setTimeout(rememberPlace, 300);
  });
  list.addEventListener("click", (event) => {
    const quote = event.target.closest("[data-jump]");
    if (!quote || event.ctrlKey || event.metaKey) return;
    history.replaceState(null, "", `?at=${quote.closest("[id]").id.slice(1)}`);
    const original = document.getElementById(quote.dataset.jump);
    if (!original) return;
    event.preventDefault();
    history.pushState(null, "", quote.href);
    show(original);
  });
  addEventListener("popstate", () => {
    if (location.hash) return;
    const message = document.getElementById(`m${new URLSearchParams(location.search).get("at")}`);
    if (message) show(message);
    else location.reload();
  });
}
if (list) {
  addEventListener("scroll", fill);
  fill();
}
