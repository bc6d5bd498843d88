// Taps, drags and pinches, by a mouse or by fingers. Places are in pixels from the element's top left corner.

export type Pixel = readonly [x: number, y: number];

export interface Gestures {
  tap(at: Pixel): void;
  drag(from: Pixel, to: Pixel, pointerType: string): void;
  /** The middle of two fingers has gone from one place to the other. */
  pinch(factor: number, from: Pixel, to: Pixel): void;
}

/** A hand that clicks moves less than this. */
export const TAP_PIXELS = 6;

const distance = (a: Pixel, b: Pixel): number => Math.hypot(a[0] - b[0], a[1] - b[1]);
const middle = (a: Pixel, b: Pixel): Pixel => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];

export function pixelOf(element: HTMLElement, { clientX, clientY }: MouseEvent): Pixel {
  const { left, top } = element.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

export function listenForGestures(element: HTMLElement, on: Gestures): void {
  const held = new Map<number, Pixel>();
  let [isTap, isPinch] = [false, false];
  element.onpointerdown = (event) => {
    if (event.button !== 0) return;
    element.setPointerCapture(event.pointerId);
    held.set(event.pointerId, pixelOf(element, event));
    [isTap, isPinch] = [held.size === 1, held.size > 1];
  };
  element.onpointermove = (event) => {
    const [from, to] = [held.get(event.pointerId), pixelOf(element, event)];
    if (!from || (isTap && distance(from, to) < TAP_PIXELS)) return;
    isTap = false;
    held.set(event.pointerId, to);
    const still = [...held].find(([id]) => id !== event.pointerId)?.[1];
    if (still) {
      const factor = Math.max(1, distance(to, still)) / Math.max(1, distance(from, still));
      on.pinch(factor, middle(from, still), middle(to, still));
    } else if (!isPinch) on.drag(from, to, event.pointerType);
  };
  element.onpointerup = ({ pointerId }) => {
    const at = held.get(pointerId);
    if (at && isTap) on.tap(at);
  };
  element.onlostpointercapture = ({ pointerId }) => held.delete(pointerId);
}
