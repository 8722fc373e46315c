// Renders the trees in the report's embedded JSON. User-supplied names only become text nodes.
"use strict";

// A level is only expanded while fewer splits than this are visible.
const INITIAL_SPLIT_LIMIT = 10;
const MANUAL_SPLIT_LIMIT = 600;
const MAX_INITIAL_DEPTH = 4;

const getElement = (id) => document.getElementById(id);
const { trees, sample, palette } = JSON.parse(getElement("data").textContent);
const treeSelect = getElement("tree-select");
const rowSelect = getElement("row-select");
const viewport = getElement("viewport");
const canvas = getElement("canvas");

// The nodes of the selected tree, and two sets of indices into them.
let nodes = [];
let expanded = new Set();
let highlighted = new Set();
let zoom = 1;

function splitIntoChunks(array, size) {
  const getChunk = (_, index) => array.slice(index * size, (index + 1) * size);
  return Array.from({ length: array.length / size }, getChunk);
}

// Reads the array that `trees.rs` writes.
function decodeNode(fields) {
  const [condition, prediction, statistics, color, fillColor, weightFraction, ...rest] = fields;
  const [bar, leafCount, leftIndex, histogram] = rest;
  const decodeSegment = ([paletteIndex, percent]) => ({ paletteIndex, percent });
  return {
    condition,
    prediction,
    statistics,
    color,
    fillColor,
    weightFraction,
    leafCount,
    bar: splitIntoChunks(bar, 2).map(decodeSegment),
    children: leftIndex > 0 ? [leftIndex, leftIndex + 1] : [],
    histogram: histogram && decodeHistogram(histogram),
  };
}

// Reads the array that `split_distribution.rs` writes.
function decodeHistogram([feature, leftLabel, rightLabel, firstRightBin, parts, names, binCount]) {
  const createBin = (_, index) => ({ name: names[index] ?? "", parts: [], rowCount: 0 });
  const bins = Array.from({ length: binCount }, createBin);
  for (const [binIndex, paletteIndex, rowCount] of splitIntoChunks(parts, 3)) {
    bins[binIndex].parts.push({ paletteIndex, rowCount });
    bins[binIndex].rowCount += rowCount;
  }
  return { feature, leftLabel, rightLabel, firstRightBin, bins };
}

function appendElement(parent, tag, className = "", textContent = "") {
  const element = parent.appendChild(document.createElement(tag));
  return Object.assign(element, { className, textContent });
}

function renderHistogram(parent, { feature, leftLabel, rightLabel, firstRightBin, bins }) {
  appendElement(parent, "small", "note", `Split on ${feature}`);
  const chart = appendElement(parent, "span", "histogram");
  const maxRowCount = Math.max(...bins.map((bin) => bin.rowCount));
  for (const { name, parts } of bins) {
    const bar = appendElement(chart, "span");
    bar.title = name;
    for (const { paletteIndex, rowCount } of parts) {
      const { style } = appendElement(bar, "i");
      style.height = `${(100 * rowCount) / maxRowCount}%`;
      style.background = palette[paletteIndex];
    }
  }
  const firstRightBar = chart.children[firstRightBin] ?? null;
  chart.insertBefore(appendElement(chart, "span", "split-line"), firstRightBar);
  const labels = appendElement(parent, "small", "axis-labels");
  appendElement(labels, "span", "", leftLabel);
  appendElement(labels, "span", "", rightLabel);
}

function renderBar(parent, node) {
  const track = appendElement(parent, "span", "bar");
  for (const { paletteIndex, percent } of node.bar) {
    const { style } = appendElement(track, "i");
    style.width = `${percent}%`;
    style.background = palette[paletteIndex] ?? node.color;
  }
}

// Returns the container for the node's children, or null if they are not shown.
function renderNode(parent, index) {
  const node = nodes[index];
  const isExpandable = node.children.length > 0;
  const isExpanded = isExpandable && expanded.has(index);
  const subtree = appendElement(parent, "div", "subtree");
  subtree.classList.toggle("highlighted", highlighted.has(index));
  const box = appendElement(subtree, isExpandable ? "button" : "div", "node");
  box.dataset.index = index;
  if (isExpandable) box.setAttribute("aria-expanded", isExpanded);
  box.style.background = isExpanded ? "#fff" : node.fillColor;
  if (!isExpanded) box.style.borderColor = node.color;

  appendElement(box, "span", "", node.condition);
  if (!isExpanded) appendElement(box, "b", "", `→ ${node.prediction}`);
  appendElement(box, "small", "", node.statistics);
  renderBar(box, node);
  if (isExpanded && node.histogram) renderHistogram(box, node.histogram);
  if (!isExpanded && node.leafCount > 1) {
    const leaves = `${node.leafCount.toLocaleString("en")} leaves below`;
    const note = isExpandable ? `${leaves}: click to expand` : `${leaves} are omitted`;
    appendElement(box, "small", "note", note);
  }
  return isExpanded ? appendElement(subtree, "div", "children") : null;
}

function renderTree() {
  canvas.replaceChildren();
  const stack = [{ parent: canvas, index: 0 }];
  while (stack.length > 0) {
    const { parent, index } = stack.pop();
    const container = renderNode(parent, index);
    if (!container) continue;
    for (const child of nodes[index].children.toReversed()) {
      stack.push({ parent: container, index: child });
    }
  }
  renderEdges();
}

// The thickness of an edge shows the child's fraction of the training rows.
function formatEdge(parentBox, childBox, childIndex) {
  const getCenterY = (box) => box.offsetTop + box.offsetHeight / 2;
  const startX = parentBox.offsetLeft + parentBox.offsetWidth;
  const startY = getCenterY(parentBox);
  const endX = childBox.offsetLeft;
  const endY = getCenterY(childBox);
  const controlX = (startX + endX) / 2;
  const curve = `M${startX} ${startY}C${controlX} ${startY} ${controlX} ${endY} ${endX} ${endY}`;
  const className = highlighted.has(childIndex) ? "highlighted" : "";
  const thickness = 2 + 12 * nodes[childIndex].weightFraction;
  return `<path d="${curve}" class="${className}" stroke-width="${thickness}"/>`;
}

function renderEdges() {
  const elements = [...canvas.querySelectorAll(".node")];
  const boxes = new Map(elements.map((box) => [Number(box.dataset.index), box]));
  const paths = [];
  for (const [index, box] of boxes) {
    for (const child of nodes[index].children) {
      if (boxes.has(child)) paths.push(formatEdge(box, boxes.get(child), child));
    }
  }
  getElement("edges")?.remove();
  canvas.insertAdjacentHTML("afterbegin", `<svg id="edges">${paths.join("")}</svg>`);
}

// Scrolls only the viewport. `scrollIntoView` would also scroll the document.
function scrollToNode(index) {
  const frame = viewport.getBoundingClientRect();
  const box = findNodeElement(index).getBoundingClientRect();
  const deltaX = Math.max(0, box.right + 12 - frame.right);
  const deltaY = box.top + box.height / 2 - frame.top - frame.height / 2;
  viewport.scrollBy(deltaX, deltaY);
}

function findNodeElement(index) {
  return canvas.querySelector(`[data-index="${index}"]`);
}

// Returns the indices of the visible splits, grouped by depth.
function listVisibleLevels() {
  const isSplit = (index) => nodes[index].children.length > 0;
  const levels = [];
  let level = [0].filter(isSplit);
  while (level.length > 0) {
    levels.push(level);
    const parents = level.filter((index) => expanded.has(index));
    level = parents.flatMap((index) => nodes[index].children).filter(isSplit);
  }
  return levels;
}

// Expands every visible split, and returns whether that changed anything.
function expandLevel(splitLimit) {
  const visible = listVisibleLevels().flat();
  const collapsed = visible.filter((index) => !expanded.has(index));
  if (collapsed.length === 0 || visible.length >= splitLimit) return false;
  for (const index of collapsed) expanded.add(index);
  return true;
}

function collapseLevel() {
  const hasExpandedNode = (level) => level.some((index) => expanded.has(index));
  for (const index of listVisibleLevels().findLast(hasExpandedNode) ?? []) expanded.delete(index);
}

function setZoom(factor) {
  zoom = Math.min(2, Math.max(0.15, factor));
  canvas.style.zoom = zoom;
}

function zoomToFit(minZoom) {
  setZoom(Math.max(minZoom, Math.min(1, (viewport.clientWidth - 2) / canvas.offsetWidth)));
}

// Expands and highlights the path of the selected row. Returns its leaf, or the root without a row.
function highlightSelectedRow() {
  const row = sample?.rows[rowSelect.value];
  const values = row?.values.map((value, index) => `${sample.features[index]}: ${value}`) ?? [];
  getElement("row-values").textContent = values.join(" · ");
  const parents = [];
  for (const [index, node] of nodes.entries()) {
    for (const child of node.children) parents[child] = index;
  }
  const leaf = row?.leaves[treeSelect.value];
  highlighted = new Set();
  for (let index = leaf; index !== undefined; index = parents[index]) {
    highlighted.add(index);
    expanded.add(index);
  }
  renderTree();
  return leaf ?? 0;
}

function showSelectedTree() {
  nodes = trees[treeSelect.value].nodes.map(decodeNode);
  expanded = new Set();
  for (let depth = 0; depth < MAX_INITIAL_DEPTH; depth++) expandLevel(INITIAL_SPLIT_LIMIT);
  highlightSelectedRow();
  zoomToFit(0.7);
  scrollToNode(0);
}

function showSelectedRow() {
  const leaf = highlightSelectedRow();
  zoomToFit(0.75);
  scrollToNode(leaf);
}

function toggleClickedNode(event) {
  const button = event.target.closest("button");
  if (!button) return;
  const index = Number(button.dataset.index);
  if (!expanded.delete(index)) expanded.add(index);
  renderTree();
  findNodeElement(index).focus();
}

function zoomByWheel(event) {
  if (!event.ctrlKey) return;
  event.preventDefault();
  setZoom(zoom * (event.deltaY < 0 ? 1.1 : 1 / 1.1));
}

trees.forEach((tree, index) => treeSelect.add(new Option(tree.name, index)));
sample?.rows.forEach((row, index) => rowSelect.add(new Option(row.name, index)));
treeSelect.parentElement.hidden = trees.length < 2;
rowSelect.parentElement.hidden = !sample?.rows.length;
treeSelect.onchange = showSelectedTree;
rowSelect.onchange = showSelectedRow;
canvas.onclick = toggleClickedNode;
getElement("expand-level").onclick = () => {
  if (expandLevel(MANUAL_SPLIT_LIMIT)) renderTree();
};
getElement("collapse-level").onclick = () => {
  collapseLevel();
  renderTree();
};
getElement("zoom-in").onclick = () => setZoom(zoom * 1.25);
getElement("zoom-out").onclick = () => setZoom(zoom / 1.25);
getElement("zoom-fit").onclick = () => zoomToFit(0);
viewport.addEventListener("wheel", zoomByWheel, { passive: false });
addEventListener("resize", renderEdges);
showSelectedTree();
