// Keeps a page's unsent answers in this browser, so that reloading or looking at another page loses none.
// There is one draft. A page of another step or another person deletes it, and it never reaches the server.
const owner = document.body.dataset.draft;
const inputs = document.querySelectorAll("form .options input");
const draft = JSON.parse(localStorage.getItem("draft"));
const named = (input) => JSON.stringify([input.name, input.value]);

if (draft?.owner === owner) {
  for (const input of inputs) input.checked = draft.chosen.includes(named(input));
} else {
  localStorage.removeItem("draft");
}

document.addEventListener("change", ({ target }) => {
  // "None of these" rules out the other ticks, and they rule it out.
  for (const other of inputs) {
    const clashes = "alone" in target.dataset || "alone" in other.dataset;
    if (target.checked && other !== target && other.name === target.name && clashes) other.checked = false;
  }
  const chosen = [...inputs].filter((input) => input.checked).map(named);
  localStorage.setItem("draft", JSON.stringify({ owner, chosen }));
});
