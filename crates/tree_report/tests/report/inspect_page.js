// Operates a report or a diagram as a reader would, and writes measurements to an `output` element.
{
  const findAll = (selector, root = document) => [...root.querySelectorAll(selector)];
  const getBounds = (element) => element.getBoundingClientRect();
  const click = (selector) => document.querySelector(selector).click();

  // Both comparisons tolerate a pixel or two of rounding.
  const isInside = (inner, outer) =>
    inner.left >= outer.left - 1 &&
    inner.right <= outer.right + 1 &&
    inner.top >= outer.top - 1 &&
    inner.bottom <= outer.bottom + 1;
  const intersects = (first, second) =>
    first.left < second.right - 1 &&
    second.left < first.right - 1 &&
    first.top < second.bottom - 2 &&
    second.top < first.bottom - 2;

  const countOverlaps = (selector) => {
    const bounds = findAll(selector).map(getBounds);
    const overlapsEarlier = (box, index) =>
      bounds.slice(0, index).some((earlier) => intersects(box, earlier));
    return bounds.filter(overlapsEarlier).length;
  };
  const findTextOutside = (group, frame) =>
    findAll("text", group).filter((text) => !isInside(getBounds(text), getBounds(frame)));

  const results = {
    requestCount: performance.getEntriesByType("resource").length,
    scriptCount: document.scripts.length,
  };

  const NODE = "#canvas .node";
  if (document.querySelector("#canvas")) {
    const initialNodeCount = findAll(NODE).length;
    const initialHeight = getBounds(findAll(NODE)[0]).height;
    click(NODE);
    results.collapsedNodeCount = findAll(NODE).length;
    click(NODE);
    results.canExpand = initialNodeCount > 1 && findAll(NODE).length === initialNodeCount;
    click("#zoom-in");
    results.canZoom = getBounds(findAll(NODE)[0]).height > initialHeight;
    click("#zoom-out");
    const rowSelect = document.querySelector("#row-select");
    rowSelect.value = "0";
    rowSelect.dispatchEvent(new Event("change"));
    results.highlightedNodeCount = findAll(".subtree.highlighted").length;
    click("#collapse-level");
    click("#expand-level");
    click("#expand-level");
  }

  const hasOverflow = (element) => element.scrollWidth > element.clientWidth + 1;
  const overflowing = [
    ...findAll("g.node").flatMap((node) => findTextOutside(node, node.firstChild)),
    ...findAll("svg").flatMap((svg) => findTextOutside(svg, svg)),
    ...findAll(`${NODE}, body:has(#canvas)`).filter(hasOverflow),
  ];
  results.overflowingText = overflowing.map((element) => element.textContent.slice(0, 40));
  results.overlapCount = countOverlaps(`${NODE}, g.node > rect:first-child`) + countOverlaps("text");
  document.body.appendChild(document.createElement("output")).textContent = JSON.stringify(results);
}
