"use strict";
const buckets = [...document.querySelectorAll("#buckets details")];
const search = document.getElementById("search");
const filters = [...document.querySelectorAll("button[data-status]")];
const isPressed = (button) => button.getAttribute("aria-pressed") === "true";
let texts;

// A bucket's mentions of its relatives are not its own text.
function ownText(bucket) {
  const parts = bucket.querySelectorAll("summary, .body > div, mark, dd code");
  return [bucket.dataset.builds, ...[...parts].map((part) => part.textContent)].join(" ").toLowerCase();
}

function applyFilters() {
  texts ??= buckets.map(ownText);
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const statuses = filters.filter(isPressed).map((button) => button.dataset.status);
  let shown = 0;
  buckets.forEach((bucket, index) => {
    const hasStatus = !statuses.length || statuses.includes(bucket.dataset.status);
    const matches = hasStatus && words.every((word) => texts[index].includes(word));
    bucket.hidden = !matches;
    shown += matches;
  });
  document.getElementById("matches").value = shown < buckets.length ? `${shown} of ${buckets.length}` : "";
  document.getElementById("nothing").hidden = shown > 0;
}

function openLinkedBucket() {
  const bucket = buckets.find((each) => `#${each.id}` === location.hash);
  if (!bucket) return;
  if (bucket.hidden) {
    search.value = "";
    filters.forEach((button) => button.setAttribute("aria-pressed", false));
    applyFilters();
  }
  bucket.open = true;
  bucket.scrollIntoView();
}

search.addEventListener("input", applyFilters);
for (const button of filters) {
  button.addEventListener("click", () => {
    button.setAttribute("aria-pressed", !isPressed(button));
    applyFilters();
  });
}
for (const link of document.querySelectorAll("a[data-search]")) {
  link.addEventListener("click", () => {
    search.value = link.dataset.search;
    applyFilters();
  });
}
addEventListener("hashchange", openLinkedBucket);
openLinkedBucket();
