// Play an explorer's precomputed frames. The last slider changes fastest.
function play(explorer) {
  const frames = JSON.parse(explorer.dataset.frames);
  const picture = explorer.querySelector("img");
  const sliders = [...explorer.querySelectorAll("input")];

  function readSliders() {
    let frame = 0;
    for (const slider of sliders) {
      const readouts = JSON.parse(slider.dataset.readouts);
      slider.setAttribute("aria-valuetext", readouts[slider.value]);
      slider.nextElementSibling.textContent = readouts[slider.value];
      frame = frame * readouts.length + slider.valueAsNumber;
    }
    return frames[frame];
  }

  readSliders();
  for (const slider of sliders) slider.disabled = false;
  explorer.addEventListener("input", () => (picture.src = readSliders()));
  // Fetch the frames only for a reader who reaches for a slider.
  const preload = () => frames.forEach((frame) => (new Image().src = frame));
  explorer.addEventListener("focusin", preload, { once: true });
}

// From disk, browsers show a linked notebook as text instead of saving it. So the
// build also wraps each notebook in a script, which calls this function.
function saveNotebook(name, text) {
  const href = URL.createObjectURL(new Blob([text]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

function downloadNotebook(event) {
  event.preventDefault();
  const src = `${event.currentTarget.href}.js`;
  document.head.append(Object.assign(document.createElement("script"), { src }));
}

// Browsers may break a line after inline maths, which would strand a full stop.
function keepPunctuation(maths) {
  const text = maths.nextSibling;
  const marks = text?.nodeValue?.match(/^[.,;:?)]+/);
  if (!marks) return;
  const span = Object.assign(document.createElement("span"), { className: "unbroken" });
  text.splitText(marks[0].length);
  maths.before(span);
  span.append(maths, text);
}

document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll(".explorer").forEach(play);
  document.querySelectorAll("span.math").forEach(keepPunctuation);
  document
    .querySelector(".btn-download-source-button[href$='.ipynb']")
    ?.addEventListener("click", downloadNotebook);
});

// Paper is white and cannot be clicked, so print light, with everything unfolded.
window.addEventListener("beforeprint", () => {
  const page = document.documentElement.dataset;
  const theme = page.theme;
  const folded = document.querySelectorAll("article details:not([open], .hide)");
  page.theme = "light";
  folded.forEach((details) => (details.open = true));
  const restore = () => {
    page.theme = theme;
    folded.forEach((details) => (details.open = false));
  };
  window.addEventListener("afterprint", restore, { once: true });
});
