/** @import { Brand } from "../wire.js" */
import { h } from "../ui/dom.js";

/** Black or white, whichever stands out more by WCAG's measure. One always passes 4.5 to 1. @param {string} color */
function inkOn(color) {
  const [red, green, blue] = [1, 3, 5].map((at) => {
    const channel = Number.parseInt(color.slice(at, at + 2), 16) / 255;
    return channel <= 0.04045 ? channel / 12.92 : ((channel + 0.055) / 1.055) ** 2.4;
  });
  const luminance = 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  return (luminance + 0.05) / 0.05 > 1.05 / (luminance + 0.05) ? "#000" : "#fff";
}

/** The team's colour is only ever a background, so text reads whatever it is. @param {Brand} brand */
export function branded({ name, color, logo }) {
  if (color) {
    document.documentElement.style.setProperty("--fill", color);
    document.documentElement.style.setProperty("--on-fill", inkOn(color));
  }
  const image = logo ? h("img", { src: logo, alt: "" }) : null;
  image?.addEventListener("error", () => image.remove());
  document.title = `Your request · ${name}`;
  return h("p", {}, image, name);
}
