// Forms that need `foreshock serve`. Each sends its fields and shows the server's reply.
"use strict";

async function send(form, submitter, address) {
  const answer = form.querySelector(".answer");
  const say = (text, className) => answer.replaceChildren(element("p", { textContent: text, className }));
  const query = new URLSearchParams(new FormData(form, submitter));
  say("Working…", "note");
  try {
    const reply = await fetch(`${address}?${query}`);
    // The server's templates have escaped all text.
    if (reply.ok) answer.innerHTML = await reply.text();
    else say(await reply.text(), "problem");
  } catch {
    say("The server did not answer. Is `foreshock serve` still running?", "problem");
  }
}

for (const form of document.querySelectorAll("form[data-live]")) {
  const address = served[form.dataset.live];
  if (!address) continue;
  form.querySelector("fieldset").disabled = false;
  form.querySelector(".from-disk").hidden = true;
  form.querySelector("[data-repeat]")?.addEventListener("click", () => {
    const last = [...form.querySelectorAll("[data-repeated]")].at(-1);
    const copy = last.cloneNode(true);
    copy.querySelector("input").value = "";
    last.after(copy);
    copy.querySelector("select").focus();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    send(form, event.submitter, address);
  });
}
