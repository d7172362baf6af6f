// The formulas for codes and for the stretch are those of tone.rs.
const LAST_CODE = 4095;
// A small picture starts enlarged, up to this many pixels.
const FIRST_SIDE = 600;

/** Swaps a picture for a canvas, and returns what draws that from the level of each code. */
function paintable(image) {
  const [width, height] = [image.naturalWidth, image.naturalHeight];
  const canvas = Object.assign(document.createElement("canvas"), { width, height, role: "img", ariaLabel: image.alt });
  const context = canvas.getContext("2d", { willReadFrequently: true });
  context.drawImage(image, 0, 0);
  const pixels = context.getImageData(0, 0, width, height);
  const fine = atob(image.dataset.fine ?? "");
  const colours = 2 * fine.length < 3 * width * height ? 1 : 3;
  const codes = new Uint16Array(3 * width * height).map((_, at) => {
    const pixel = Math.floor(at / 3);
    const sample = colours === 1 ? pixel : at;
    const coarse = pixels.data[at + pixel];
    // Eight bits are repeated to make twelve, so that 255 is the last code.
    const rest = fine ? fine.charCodeAt(sample >> 1) >> (sample % 2 ? 0 : 4) : coarse >> 4;
    return (coarse << 4) | (rest & 15);
  });
  setSize(canvas, image.getAttribute("width"), image.getAttribute("height"));
  image.replaceWith(canvas);
  const paint = (levels) => {
    codes.forEach((code, at) => (pixels.data[at + Math.floor(at / 3)] = levels[code]));
    context.putImageData(pixels, 0, 0);
  };
  return { canvas, paint };
}

function setSize(element, width, height) {
  element.style.setProperty("--width", `${width}px`);
  element.style.aspectRatio = `${width} / ${height}`;
}

/** With enough digits to tell values apart that differ by a hundredth of `span`. */
function plain(value, span) {
  const digits = 3 + Math.floor(Math.log10(Math.abs(value) / span));
  return Math.abs(value) < span / 1e3 ? "0" : `${Number(value.toPrecision(Math.min(Math.max(digits, 3), 15)))}`;
}

/** Returns what draws the section's visible pictures again. */
function addStretch(section) {
  const bar = section.querySelector(".stretch");
  const { automatic, coding } = JSON.parse(bar.dataset.tone);
  const control = (tag, name) => bar.querySelector(`${tag}[name=${name}]`);
  // The sliders run along the codes, so they are as fine in the dark as the picture is.
  const [first, last] = coding?.ends ?? [];
  const valueAt = (share) =>
    coding ? coding.origin + coding.unit * Math.sinh(first + share * (last - first)) : 255 * share;
  const shareOf = (value) =>
    coding ? (Math.asinh((value - coding.origin) / coding.unit) - first) / (last - first) : value / 255;
  const linear = coding ? { ...automatic, lift: 1 } : { black: 0, white: 255, lift: 1 };
  const pictures = Array.from(section.querySelectorAll("img.toned"), paintable);
  let stretch;

  const draw = () => {
    const { black, white, lift } = stretch;
    const levels = new Uint8ClampedArray(LAST_CODE + 1).map((_, code) => {
      const share = Math.min(Math.max((valueAt(code / LAST_CODE) - black) / (white - black), 0), 1);
      return (255 * lift * share) / (1 + (lift - 1) * share);
    });
    for (const { canvas, paint } of pictures) if (!canvas.closest("[hidden]")) paint(levels);
  };
  const show = (wanted) => {
    stretch = wanted;
    for (const end of ["black", "white"]) {
      control("input", end).value = shareOf(stretch[end]);
      control("output", end).value = plain(stretch[end], (automatic.white - automatic.black) / automatic.lift);
    }
    control("input", "lift").value = Math.log10(stretch.lift);
    control("output", "lift").value = `× ${Number(stretch.lift.toPrecision(2))}`;
    draw();
  };
  bar.addEventListener("input", ({ target: { name, valueAsNumber } }) => {
    const wanted = { ...stretch, [name]: name === "lift" ? 10 ** valueAsNumber : valueAt(valueAsNumber) };
    show(wanted.black < wanted.white ? wanted : stretch);
  });
  control("button", "automatic").addEventListener("click", () => show(automatic));
  control("button", "linear").addEventListener("click", () => show(linear));
  show(coding ? automatic : linear);
  return draw;
}

function addSplit(section) {
  const [pair, split, zoom] = [".pair", ".split", ".zoom"].map((name) => section.querySelector(name));
  if (!pair) return;
  for (const image of section.querySelectorAll(".view img")) setSize(image, image.naturalWidth, image.naturalHeight);
  const update = () => {
    pair.style.setProperty("--split", `${split.value}%`);
    section.style.setProperty("--zoom", zoom.value);
  };
  const drag = (event) => {
    if (event.buttons !== 1 || event.pointerType === "touch") return;
    const { left, width } = pair.getBoundingClientRect();
    split.value = (100 * (event.clientX - left)) / width;
    event.preventDefault();
    update();
  };
  const { width, height } = pair.querySelector("canvas");
  zoom.value = [8, 4, 2].find((times) => times * Math.max(width, height) <= FIRST_SIDE) ?? 1;
  pair.addEventListener("pointerdown", drag);
  pair.addEventListener("pointermove", drag);
  section.addEventListener("input", update);
  update();
}

function addPlaneSlider(section, draw) {
  const planes = [...section.querySelectorAll(".planes > div")];
  if (!planes.length) return;
  const [slider, label] = section.querySelectorAll(".place");
  const update = () => {
    planes.forEach((plane, index) => (plane.hidden = index !== slider.valueAsNumber));
    label.value = planes[slider.value].dataset.name;
    draw();
  };
  slider.max = planes.length - 1;
  slider.value = planes.length >> 1;
  slider.addEventListener("input", update);
  update();
}

addEventListener("load", () => {
  for (const section of document.querySelectorAll("section")) {
    addPlaneSlider(section, addStretch(section));
    addSplit(section);
  }
});
