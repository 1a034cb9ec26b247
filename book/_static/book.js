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

document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll(".explorer").forEach(play);
  // Save the notebook, instead of showing its JSON in a new tab.
  document.querySelector(".btn-download-source-button")?.setAttribute("download", "");
});

// Paper cannot be clicked, so print proofs and solutions unfolded.
window.addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("article details:not([open], .hide)");
  folded.forEach((details) => (details.open = true));
  const refold = () => folded.forEach((details) => (details.open = false));
  window.addEventListener("afterprint", refold, { once: true });
});
