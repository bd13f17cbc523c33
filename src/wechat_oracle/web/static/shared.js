const toast = document.querySelector(".toast");
let timer;

/** Show a problem for a moment. With no text, the server could not be reached. */
export function complain(text) {
  toast.textContent = text || toast.dataset.offline;
  toast.hidden = false;
  clearTimeout(timer);
  timer = setTimeout(() => (toast.hidden = true), 6000);
}

export async function pageIn(response) {
  return new DOMParser().parseFromString(await response.text(), "text/html");
}
