// Counts the milliseconds for which at least half of each ad is on screen, and adds them to the form.
// The totals survive a reload. Without this script the study works, and records only the time on the page.
const form = document.getElementById("mock-site");
const key = form.elements.csrf.value;
const totals = JSON.parse(sessionStorage.getItem(key) ?? "{}");
const onScreen = new Set();
let since = performance.now();
let visible = !document.hidden;

function count() {
  const now = performance.now();
  if (visible) for (const rank of onScreen) totals[rank] = (totals[rank] ?? 0) + now - since;
  since = now;
  visible = !document.hidden;
  sessionStorage.setItem(key, JSON.stringify(totals));
}

const observer = new IntersectionObserver((entries) => {
  count();
  for (const { target, intersectionRatio } of entries) {
    if (intersectionRatio >= 0.5) onScreen.add(target.dataset.rank);
    else onScreen.delete(target.dataset.rank);
  }
}, { threshold: 0.5 });

const ads = form.querySelectorAll(".ad");
ads.forEach((ad) => observer.observe(ad));
document.addEventListener("visibilitychange", count);
form.addEventListener("formdata", ({ formData }) => {
  count();
  for (const { dataset: { rank } } of ads) formData.set(`dwell_${rank}`, Math.round(totals[rank] ?? 0));
});
