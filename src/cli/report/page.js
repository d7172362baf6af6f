for (const pair of document.querySelectorAll(".pair")) {
  const section = pair.closest("section");
  const [split, zoom] = [".split", ".zoom"].map((name) => section.querySelector(name));
  const update = () => {
    pair.style.setProperty("--split", `${split.value}%`);
    for (const image of section.querySelectorAll(".view img")) {
      image.style.width = `${image.naturalWidth * zoom.value}px`;
    }
  };
  const drag = (event) => {
    if (event.buttons !== 1 || event.pointerType === "touch") return;
    const { left, width } = pair.getBoundingClientRect();
    split.value = (100 * (event.clientX - left)) / width;
    event.preventDefault();
    update();
  };
  pair.addEventListener("pointerdown", drag);
  pair.addEventListener("pointermove", drag);
  section.addEventListener("input", update);
  addEventListener("load", update);
}
