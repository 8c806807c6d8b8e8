// A drawing that can be panned and zoomed, by pointer and by keyboard.

/**
 * @typedef {{from: Item, to: Item, path: string}} Line
 * @typedef {{boxes: Box[], lines: Line[], width: number, height: number}} Drawing
 * @typedef {{x: number, y: number, scale: number}} Camera
 * @typedef {object} CanvasOptions
 * @property {string} label
 * @property {Item} [centre]
 * @property {(node: Item) => string|undefined} focusAddress
 * @property {(node: Item) => Item[]} related What stays bright while a node is pointed at.
 * @property {boolean} [whole] The reader has asked to see all of it, however small.
 * @property {Set<Item>} [folded] The nodes that are left out below their hub or link.
 * @property {boolean} [directed]
 * @property {boolean} [inline] It is part of a page that scrolls.
 */

/** Below this scale, names are less than 11 pixels high. */
const legibleScale = 0.85;

/** @param {Drawing} drawing @param {{width: number, height: number}} room @returns {number} the scale at which all of it fits */
const fittingScale = (drawing, room) => Math.min((room.width - 48) / drawing.width, (room.height - 56) / drawing.height);

class Canvas {
  /** @param {Drawing} drawing @param {CanvasOptions} options */
  constructor(drawing, options) {
    this.drawing = drawing;
    this.options = options;
    this.visit = currentVisit();
    /** @type {Camera} */
    this.camera = { x: 0, y: 0, scale: 1 };
    /** @type {Map<number, PointerEvent>} */
    this.pointers = new Map();
    this.dragged = 0;
    const labels = labelsOf(drawing.boxes);
    this.shapes = drawing.boxes.map((box, i) => drawNode(box, labels[i], options));
    this.paths = drawing.lines.map(({ from, to, path }) => svg("path", { class: `line to-${to.shape}${to.spans?.includes(from.id) ? " span" : ""}`, d: path }));
    this.scene = svg("g", {}, this.paths, this.shapes);
    this.surface = svg("svg", { tabindex: 0, role: "group", "aria-label": options.label, class: options.directed ? "directed" : "undirected" },
      svg("marker", { id: "arrow", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 8, markerHeight: 8, markerUnits: "userSpaceOnUse", orient: "auto" },
        svg("path", { d: "M0 0.5L8 4L0 7.5z" })),
      this.scene);
    this.element = html("div", { class: options.inline ? "canvas inline" : "canvas" }, this.surface, html("div", { class: "zoom" },
      html("button", { "aria-label": "Zoom out", onclick: () => this.zoom(0.8) }, "−"),
      html("button", { "aria-label": "Zoom in", onclick: () => this.zoom(1.25) }, "+"),
      html("button", { onclick: () => this.look(this.fitted()) }, "Fit")));
    this.listen();
    new ResizeObserver(() => this.surface.isConnected && this.settle()).observe(this.element);
  }

  /** Shows what the reader last chose to look at, and the node that has the keyboard. */
  settle() {
    this.show(this.visit.camera ?? this.opening());
    const focused = this.surface.querySelector(".node :focus-visible");
    if (focused) this.reveal(focused);
  }

  listen() {
    fill(this.surface, {
      onpointerdown: (event) => {
        if (event.button === 0) this.pointers.set(event.pointerId, event);
        this.dragged = 0;
      },
      onpointermove: (event) => this.drag(event),
      onpointerup: (event) => this.pointers.delete(event.pointerId),
      onpointercancel: (event) => this.pointers.delete(event.pointerId),
      onpointerleave: (event) => {
        this.pointers.delete(event.pointerId);
        this.highlight(this.surface);
      },
      onpointerover: (event) => this.highlight(event.target),
      ondragstart: (event) => event.preventDefault(),
      onkeydown: (event) => this.press(event),
      onwheel: (event) => {
        if (this.options.inline && !event.ctrlKey) return;
        event.preventDefault();
        this.zoom(Math.exp(-Math.max(-60, Math.min(60, event.deltaY * (event.deltaMode ? 20 : event.ctrlKey ? 3 : 1))) / 300), event);
      },
    }, []);
    // On an SVG element, these listeners would make it a stop for the Tab key.
    fill(this.element, {
      onfocusin: (event) => {
        this.highlight(event.target);
        if (event.target.matches(".node :focus-visible")) this.reveal(event.target);
      },
      onfocusout: () => this.highlight(this.surface),
    }, []);
  }

  /** @param {Camera} camera */
  show(camera) {
    this.camera = camera;
    this.scene.setAttribute("transform", `translate(${camera.x} ${camera.y}) scale(${camera.scale})`);
  }

  /** Moves the camera at the reader's wish. @param {Camera} camera */
  look(camera) {
    this.visit.camera = camera;
    this.show(camera);
  }

  /** @returns {Camera} */
  fitted() {
    const { clientWidth, clientHeight } = this.element;
    const { width, height } = this.drawing;
    const scale = Math.max(0.01, Math.min(this.options.inline ? 1 : 1.25, fittingScale(this.drawing, { width: clientWidth, height: clientHeight })));
    return { x: (clientWidth - width * scale) / 2, y: (clientHeight - height * scale) / 2, scale };
  }

  /** @returns {Camera} all of the drawing or, where that is too small to read, what lies around its centre or start */
  opening() {
    const whole = this.fitted();
    const centre = this.drawing.boxes.find(({ node }) => node === this.options.centre);
    if (whole.scale >= legibleScale || this.options.whole) return whole;
    const box = centre ?? this.drawing.boxes[0];
    const along = (/** @type {number} */ room, /** @type {number} */ size, /** @type {number} */ middle) => {
      const spare = room - size * legibleScale;
      return spare > 48 ? spare / 2 : Math.min(24, Math.max(spare - 24, room / 2 - middle * legibleScale));
    };
    const { clientWidth, clientHeight } = this.element;
    return { x: along(clientWidth, this.drawing.width, box.x + box.width / 2), y: along(clientHeight, this.drawing.height, box.y), scale: legibleScale };
  }

  /** @param {number} right @param {number} down */
  pan(right, down) {
    this.look({ x: this.camera.x + right, y: this.camera.y + down, scale: this.camera.scale });
  }

  /** @param {number} factor @param {{clientX: number, clientY: number}} [fixed] the point that stays where it is */
  zoom(factor, fixed) {
    const area = this.surface.getBoundingClientRect();
    const [atX, atY] = fixed ? [fixed.clientX - area.left, fixed.clientY - area.top] : [area.width / 2, area.height / 2];
    const { x, y, scale } = this.camera;
    const next = Math.max(Math.min(0.3, this.fitted().scale), Math.min(3, scale * factor));
    this.look({ x: atX - ((atX - x) * next) / scale, y: atY - ((atY - y) * next) / scale, scale: next });
  }

  /** @param {PointerEvent} event */
  drag(event) {
    const before = this.pointers.get(event.pointerId);
    if (!before) return;
    this.pointers.set(event.pointerId, event);
    const other = [...this.pointers.values()].find((pointer) => pointer !== event);
    const gap = (/** @type {PointerEvent} */ a, /** @type {PointerEvent} */ b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    if ((this.dragged += gap(event, before)) < 5) return;
    this.surface.setPointerCapture(event.pointerId); // which also keeps the click from the node under it
    if (other) this.zoom(gap(event, other) / (gap(before, other) || 1), other);
    else this.pan(event.clientX - before.clientX, event.clientY - before.clientY);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const action = {
      ArrowLeft: () => this.pan(80, 0), ArrowRight: () => this.pan(-80, 0), ArrowUp: () => this.pan(0, 80), ArrowDown: () => this.pan(0, -80),
      "+": () => this.zoom(1.25), "=": () => this.zoom(1.25), "-": () => this.zoom(0.8), 0: () => this.look(this.fitted()),
      f: () => (location.hash = event.target.closest(".node")?.querySelector(".focus")?.getAttribute("href") ?? location.hash),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  /** Brings a node into view. That is no wish of the reader's, so it is not kept. @param {Element} element */
  reveal(element) {
    const chosen = this.visit.camera;
    if (this.camera.scale < legibleScale) this.zoom(legibleScale / this.camera.scale);
    const area = this.surface.getBoundingClientRect();
    const box = element.getBoundingClientRect();
    if (box.left < area.left || box.right > area.right || box.top < area.top || box.bottom > area.bottom) {
      this.pan((area.left + area.right - box.left - box.right) / 2, (area.top + area.bottom - box.top - box.bottom) / 2);
    }
    this.visit.camera = chosen;
  }

  /** Dims all that has nothing to do with the node that an element is part of. @param {Element} element */
  highlight(element) {
    const node = byID.get(element.closest(".node")?.dataset.id);
    if (node === this.pointedAt) return;
    this.pointedAt = node;
    const bright = new Set(node ? [node, ...this.options.related(node)] : []);
    this.surface.classList.toggle("pointing", Boolean(node));
    this.drawing.boxes.forEach((box, i) => this.shapes[i].classList.toggle("bright", bright.has(box.node)));
    this.drawing.lines.forEach(({ from, to }, i) => this.paths[i].classList.toggle("bright", bright.has(from) && bright.has(to)));
  }
}

/** @param {Drawing} drawing @returns {boolean} whether all of it can be read at once, between a toolbar and a legend */
function fitsLegibly(drawing) {
  return fittingScale(drawing, diagramRoom()) >= legibleScale;
}

/** @returns {{width: number, height: number}} */
function diagramRoom() {
  const { clientWidth, clientHeight } = document.querySelector("main");
  return { width: clientWidth, height: Math.max(200, clientHeight - 90) };
}

/** @param {Drawing} drawing @returns {HTMLElement} */
function legend(drawing) {
  return html("ul", { class: "legend", "aria-label": "Legend" }, Object.entries(groups).map(([shape, name]) => {
    const count = drawing.boxes.filter((box) => box.node.shape === shape).length;
    return count > 0 && html("li", {}, icon(shape), name, html("small", {}, count));
  }));
}
