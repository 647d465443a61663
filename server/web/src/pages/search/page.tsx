import { PageHeader } from "../../ui/basics";

export function Search() {
  return <PageHeader title="Search" />;
}
