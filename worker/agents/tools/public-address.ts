import ipaddr from "ipaddr.js";

const GLOBAL_IPV6 = ipaddr.IPv6.parseCIDR("2000::/3");

/** Whether an IP address belongs to the open internet. What is not known to be public is not. */
export function isPublicAddress(address: string): boolean {
  if (!ipaddr.isValid(address)) return false;
  const parsed = ipaddr.process(address);
  if (!(parsed instanceof ipaddr.IPv6)) return parsed.range() === "unicast";
  // On a network with only IPv6, an IPv4 host is reached through the last four bytes of such an address.
  if (parsed.match(ipaddr.IPv6.parseCIDR("64:ff9b::/96"))) {
    return isPublicAddress(parsed.toByteArray().slice(12).join("."));
  }
  return parsed.range() === "unicast" && parsed.match(GLOBAL_IPV6);
}
