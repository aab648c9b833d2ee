// Displays a hint above each frame that scrolls, and closes a drawer when its link is followed.
addEventListener("DOMContentLoaded", () => {
  const updateHints = frames => {
    const overflows = frames.map(frame => frame.scrollWidth > frame.clientWidth + 1);
    frames.forEach((frame, index) => (frame.previousElementSibling.hidden = !overflows[index]));
  };
  const frames = [...document.querySelectorAll(".scroll, .pst-scrollable-table-container")];
  const hint = '<p class="scroll-hint" hidden>Scroll sideways to see the rest →</p>';
  for (const frame of frames) frame.insertAdjacentHTML("beforebegin", hint);
  updateHints(frames); // Before the browser scrolls to the URL's fragment, which the hints move.
  const observer = new ResizeObserver(entries => updateHints(entries.map(entry => entry.target)));
  for (const frame of frames) observer.observe(frame);

  for (const drawer of document.querySelectorAll("dialog[id$='sidebar-modal']")) {
    drawer.addEventListener("click", event => event.target.closest("a[href]") && drawer.close());
  }
});
