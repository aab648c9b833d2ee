// The claims' filters. They are stored in the URL fragment, so reloading and going back keep them.
addEventListener("pageshow", () => {
  const menus = [...document.querySelectorAll(".filters select")];
  const rows = [...document.querySelectorAll("#ledger > table > tbody")];
  const applyFilters = () => {
    for (const row of rows) row.hidden = menus.some(m => m.value && row.dataset[m.name] !== m.value);
    const visibleCount = rows.filter(row => !row.hidden).length;
    document.querySelector(".filters output").textContent =
      visibleCount ? `${visibleCount} of ${rows.length} claims.` : "No claim matches both filters.";
  };
  for (const menu of menus) {
    menu.value = new URLSearchParams(location.hash.slice(1)).get(menu.name) ?? "";
    menu.onchange = () => {
      const selected = menus.filter(m => m.value).map(m => [m.name, m.value]);
      history.replaceState(null, "", `#${new URLSearchParams(selected)}`);
      applyFilters();
    };
  }
  if (menus.length) applyFilters();
});
