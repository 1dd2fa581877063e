"use strict";
// The marker's keys, and the running total. The server works the mark out again by itself.
(() => {
  const byId = (id) => document.getElementById(id);
  const items = (form) => site.all("[name=item]", form);
  const sum = (boxes) => boxes.reduce((total, box) => total + Number(box.dataset.points), 0);
  const typed = (field) => Number(field.value.trim().replace(",", ".").replace("−", "-").replace(/^([+-]) /, "$1"));
  const changed = (form) => form.dispatchEvent(new Event("input", { bubbles: true }));
  const leaveBox = () => Object.assign(byId("main"), { tabIndex: -1 }).focus({ preventScroll: true });
  // A form may come filled in, and a second tap on Enter must not confirm it.
  let unreadUntil = 0;

  function showTotal(form) {
    const { points, extra, none } = form.elements;
    const most = Number(form.dataset.points);
    const given = items(form).filter((box) => box.checked);
    const total = Math.min(Math.max(sum(given), 0), most) + typed(points);
    const isEmpty = !given.length && !none?.checked && !points.value.trim();
    if (isEmpty) byId("total").value = form.dataset.automatic ? byId("total").defaultValue : "–";
    else byId("total").value = total >= 0 && total <= most + 1e-6 && typed(extra) >= 0 ? String(Number((total + typed(extra)).toFixed(2))) : "?";
  }

  // All the items, if they make up the points. Otherwise one that is worth them, or an adjustment.
  function giveFullMarks(form) {
    const most = Number(form.dataset.points);
    const gains = items(form).filter((box) => box.dataset.points > 0);
    const choices = [gains, ...gains.map((box) => [box])];
    const chosen = choices.find((boxes) => Math.abs(sum(boxes) - most) < 1e-6) ?? (sum(gains) < most ? gains : []);
    for (const box of items(form)) box.checked = chosen.includes(box);
    const rest = Number((most - sum(chosen)).toFixed(6));
    form.elements.none.checked = false;
    form.elements.points.value = rest ? `+${rest}` : "";
    changed(form);
    leaveBox();
  }

  function reuse(button) {
    const box = button.form.elements.comment;
    if (!box.value.includes(button.dataset.comment)) box.value = [box.value.trim(), button.dataset.comment].filter(Boolean).join("\n\n");
    byId("reuse").open = false;
    changed(button.form);
    leaveBox();
  }

  function use(element) {
    if (element.matches("summary")) {
      const details = element.parentElement;
      details.open = !details.open;
      if (!details.open) return leaveBox();
      details.querySelector("input:not([type=hidden]), textarea, button")?.focus();
      details.scrollIntoView({ block: "nearest" });
    } else if (element.matches("textarea, input:not([type=checkbox])")) element.focus();
    else {
      element.click();
      if (element.matches("input")) leaveBox(); // so that Enter saves, whatever had the focus
    }
  }

  document.addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (!document.querySelector("[data-keys]") || event.isComposing || event.altKey) return;
    const inBox = target.matches("textarea, select, input:not([type=checkbox])");
    const withCtrl = event.ctrlKey || event.metaKey;
    const mark = byId("mark");
    if (key === "Escape") {
      target.closest(".deciding details")?.removeAttribute("open");
      return leaveBox();
    }
    // A key that is held down, or pressed during a save, must not reach an answer that nobody has read.
    const isEarly = event.repeat || site.isBusy();
    if (key === "Enter") {
      if (target.matches("a, summary") || (target.matches("button, textarea:not([data-line])") && !withCtrl)) {
        if (isEarly && !inBox) event.preventDefault();
        return;
      }
      const form = target.form ?? mark;
      if (!form) return;
      event.preventDefault();
      // After a clash, replacing the other mark takes the button itself.
      if (!isEarly && !form.dataset.conflict && Date.now() > unreadUntil) form.requestSubmit(form.querySelector("button:not([type=button])"));
      return;
    }
    if (inBox || withCtrl || site.store.get("no keys")) return;
    // A French keyboard needs Shift for its digits.
    const digit = key === "?" ? undefined : /^Digit(\d)$/.exec(event.code)?.[1];
    const name = digit ?? key.toLowerCase();
    const comment = target.closest("#reuse[open]") && site.all("[data-comment]")[name - 1];
    const element = comment || site.all("[data-key]").find((it) => it.dataset.key === name);
    if (!element) return;
    event.preventDefault();
    if (isEarly) return;
    if (comment) reuse(comment);
    else use(element);
  });

  document.addEventListener("input", ({ target }) => {
    const form = target.closest("#mark");
    if (target.id === "use-keys") site.store.set("no keys", target.checked ? null : true);
    unreadUntil = 0;
    if (!form) return;
    if (target.name === "none" && target.checked) {
      items(form).forEach((box) => (box.checked = false));
      form.elements.points.value = "";
    }
    if (target.name === "item" && target.checked) form.elements.none.checked = false;
    showTotal(form);
  }, true);

  document.addEventListener("click", ({ target }) => {
    const button = target.closest("button");
    if (button?.id === "full") giveFullMarks(button.form);
    if (button?.dataset.comment) reuse(button);
    if (button?.id === "zeros") {
      site.all("input[data-points]", button.form).forEach((box) => (box.value ||= "0"));
      changed(button.form);
    }
  });

  document.addEventListener("page", () => {
    for (const id of ["full", "reuse", "zeros"]) byId(id)?.removeAttribute("hidden");
    if (byId("use-keys")) byId("use-keys").checked = !site.store.get("no keys");
    if (byId("mark")) showTotal(byId("mark"));
    if (document.querySelector("[data-offered]")) unreadUntil = Date.now() + 700;
  });
})();
