// A table that shows one page of a list that the relay filters, sorts and pages.
import { element, get, whole } from "./common.js";

export class PagedTable {
  query = { offset: 0 };
  asked = 0;

  // The section's id names the list. A column is {name, label, cell(row), sort}.
  constructor(section, pageSize, columns, emptyText) {
    Object.assign(this, { section, pageSize, columns, emptyText });
    this.body = element("tbody");
    this.heads = columns.map((column) => this.head(column));
    this.table = element("table", { hidden: true },
      element("thead", {}, element("tr", {}, ...this.heads)), this.body);
    this.empty = element("p", { className: "empty" });
    this.range = element("span");
    this.back = this.pageButton("‹", "Previous page", -pageSize);
    this.on = this.pageButton("›", "Next page", pageSize);
    this.pager = element("nav", { hidden: true }, this.range, this.back, this.on);
    section.append(this.table, this.empty, this.pager);
  }

  head({ name, label, sort }) {
    const onclick = () => {
      const again = this.query.sort === sort && this.query.order === "desc";
      this.change({ sort, order: again ? "asc" : "desc" });
    };
    return element("th", { className: name }, sort ? element("button", { onclick }, label) : label);
  }

  pageButton(text, ariaLabel, step) {
    const onclick = () => this.change({ offset: Math.max(0, this.query.offset + step) });
    return element("button", { ariaLabel, onclick }, text);
  }

  change(query) {
    Object.assign(this.query, { offset: 0 }, query);
    // The status, which is asked for each second, reports a relay that does not answer.
    return this.refresh().catch(() => {});
  }

  async refresh() {
    const turn = ++this.asked;
    const page = await get(`api/${this.section.id}`, { ...this.query, limit: this.pageSize });
    if (turn !== this.asked) return;
    if (page.offset > 0 && page.offset >= page.matched) await this.change({});
    else this.show(page);
  }

  show({ total, matched, offset, [this.section.id]: rows }) {
    this.section.querySelector("h2 small").textContent =
      matched === total ? whole(total) : `${whole(matched)} of ${whole(total)}`;
    this.showRows(rows);
    this.table.hidden = rows.length === 0;
    this.empty.hidden = rows.length > 0;
    this.empty.textContent = this.emptyText(this.query);
    this.pager.hidden = matched <= this.pageSize;
    this.range.textContent = `${whole(offset + 1)}–${whole(offset + rows.length)}`;
    this.back.disabled = offset === 0;
    this.on.disabled = offset + rows.length >= matched;
    const order = this.query.order === "asc" ? "ascending" : "descending";
    this.columns.forEach(({ sort }, index) => {
      this.heads[index].ariaSort = sort && sort === this.query.sort ? order : null;
    });
  }

  // Cells that have not changed stay, and with them the reader's selection and focus.
  showRows(rows) {
    while (this.body.rows.length > rows.length) this.body.deleteRow(-1);
    rows.forEach((row, index) => {
      const line = this.body.rows[index] ?? this.body.insertRow();
      this.columns.forEach(({ name, label, cell }, column) => {
        const fresh = element("td", { className: name }, cell(row));
        fresh.dataset.label = label;
        const old = line.cells[column];
        if (!old) line.append(fresh);
        else if (!old.isEqualNode(fresh)) old.replaceWith(fresh);
      });
    });
  }
}
