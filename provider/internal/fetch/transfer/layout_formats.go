package transfer

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
)

// layoutOf starts to read the tables of an image that begins with head. Offsets are those of each format's specification.
func layoutOf(head []byte) *layout {
	// The padding lets a header that is cut short be read like any other.
	head = append(slices.Clip(head), make([]byte, max(0, headSize-len(head)))...)
	l := &layout{}
	switch found, _ := detect(head); found.format {
	case QCOW2:
		l.readQCOW2(head)
	case VMDK:
		l.readVMDK(head)
	case VHD:
		l.need(0, 4*sector) // both footers and the header between them
		l.footer, l.footerDistance = vhdMagic, sector
	case VHDX:
		l.follow(192<<10, 64<<10, l.readVHDXRegions)
	case VDI:
		l.need(le32(head[0x158:]), le32(head[0x184:])*(le32(head[0x178:])+le32(head[0x17c:])))
	case ISO:
		if hasAt(head, 0x8000, "\x01CD001") {
			l.need(0, le32(head[0x8050:])*le16(head[0x8080:]))
		}
		l.readRaw(head)
	case Raw:
		l.readRaw(head)
	}
	return l
}

func le16(data []byte) uint64 { return uint64(binary.LittleEndian.Uint16(data)) }
func le32(data []byte) uint64 { return uint64(binary.LittleEndian.Uint32(data)) }
func le64(data []byte) uint64 { return binary.LittleEndian.Uint64(data) }
func be32(data []byte) uint64 { return uint64(binary.BigEndian.Uint32(data)) }
func be64(data []byte) uint64 { return binary.BigEndian.Uint64(data) }

// readRaw knows MBR and GPT partition tables, and an ext file system without one.
func (l *layout) readRaw(head []byte) {
	if hasAt(head, 1080, "\x53\xef") && le32(head[1048:]) <= 6 {
		l.need(0, le32(head[1028:])*(1024<<le32(head[1048:])))
	}
	partitions := slices.Collect(slices.Chunk(head[446:510], 16))
	// A file system's boot sector has the signature too, with code in place of the table.
	if !hasAt(head, 510, "\x55\xaa") || slices.ContainsFunc(partitions, func(entry []byte) bool { return entry[0]&0x7f != 0 }) {
		return
	}
	for _, size := range []int{sector, 4096} {
		if hasAt(head, size, "EFI PART") {
			l.need(le64(head[size+32:])*uint64(size), uint64(size)) // the backup header, in the last sector
			return
		}
	}
	for _, entry := range partitions {
		if kind := entry[4]; kind != 0 && kind != 0xee {
			l.need(le32(entry[8:])*sector, le32(entry[12:])*sector)
		}
	}
}

func (l *layout) readQCOW2(head []byte) {
	const offsetMask, compressed, zeros, extendedL2 = 0x00ff_ffff_ffff_fe00, 1 << 62, 1, 1 << 4
	clusterBits, diskSize := min(max(be32(head[20:]), 9), 21), be64(head[24:])
	cluster, entrySize, refcountBits := uint64(1)<<clusterBits, uint64(8), uint64(16)
	if be32(head[4:]) == 3 {
		refcountBits = 1 << min(be32(head[96:]), 6)
		if be64(head[72:])&extendedL2 != 0 {
			entrySize = 16
		}
	}
	// eachCluster reads the clusters that a table of offsets points to.
	eachCluster := func(offset, length uint64, read func(index uint64, data []byte)) {
		l.follow(offset, length, func(offsets []byte) {
			for i := range length / 8 {
				if at := be64(offsets[8*i:]) & offsetMask; at != 0 {
					l.misaligned = l.misaligned || at%cluster != 0
					l.follow(at, cluster, func(data []byte) { read(i, data) })
				}
			}
		})
	}
	entries := cluster / entrySize
	l.misaligned = be64(head[40:])%cluster != 0
	eachCluster(be64(head[40:]), 8*be32(head[36:]), func(index uint64, l2 []byte) {
		for i := range entries {
			entry, onDisk := be64(l2[i*entrySize:]), (index*entries+i)*cluster
			switch {
			case entry&compressed != 0:
				bits := 70 - clusterBits
				offset, further := entry&(1<<bits-1), entry&(compressed-1)>>bits
				l.need(offset&^(sector-1), (1+further)*sector)
			case entry&offsetMask == 0, entry&zeros != 0, onDisk >= diskSize:
			case entry&offsetMask%cluster != 0:
				l.misaligned = true
			case entrySize == 16:
				for written, size := be32(l2[i*16+12:]), cluster/32; written > 0; written, size = written>>1, size+cluster/32 {
					l.need(entry&offsetMask, min(size, diskSize-onDisk))
				}
			default:
				l.need(entry&offsetMask, min(cluster, diskSize-onDisk))
			}
		}
	})
	// The reference counts also cover snapshots, and data whose table had passed before a moved L1 table named it.
	eachCluster(be64(head[48:]), be32(head[56:])*cluster, func(index uint64, counts []byte) {
		if used := uint64(len(bytes.TrimRight(counts, "\x00"))); used > 0 {
			l.need((index*cluster+used-1)*8/refcountBits*cluster, 1)
		}
	})
}

func (l *layout) readVMDK(head []byte) {
	const compressed, grainHeader = 1 << 16, 12
	capacity, grain, perTable, directory := le64(head[12:]), le64(head[20:]), le32(head[44:]), le64(head[56:])
	l.need(0, max(1, le64(head[64:]))*sector)
	if directory == math.MaxUint64 { // written as a stream
		l.footer, l.footerDistance = "KDMV", 2*sector
		return
	}
	readTable := func(grains []byte) {
		var last uint64
		for entry := range slices.Chunk(grains, 4) {
			last = max(last, le32(entry))
		}
		switch {
		case last <= 1: // 1 stands for zeros
		case le32(head[8:])&compressed != 0:
			l.follow(last*sector, grainHeader, func(header []byte) { l.need(last*sector+grainHeader, le32(header[8:])) })
		default:
			l.need(last*sector, grain*sector)
		}
	}
	span := max(1, grain*perTable)
	l.follow(directory*sector, (capacity+span-1)/span*4, func(tables []byte) {
		for entry := range slices.Chunk(tables, 4) {
			if at := le32(entry); at != 0 {
				l.follow(at*sector, perTable*4, readTable)
			}
		}
	})
}

func (l *layout) readVHDXRegions(regions []byte) {
	// The starts of the GUIDs.
	const blockTable, metadata, fileParameters, virtualSize = "\x66\x77\xc2\x2d", "\x06\xa2\x7c\x8b", "\x37\x67\xa1\xca", "\x24\x42\xa5\x2f"
	const present = 6
	var blockSize, diskSize, lastOffset, lastIndex uint64
	// The two regions come in either order.
	needLastBlock := func() {
		if blockSize > 0 && lastOffset > 0 {
			// After each 4 GiB, the table has an entry that is not a block's.
			onDisk := (lastIndex - lastIndex/(1<<32/blockSize+1)) * blockSize
			l.need(lastOffset, min(blockSize, diskSize-min(diskSize, onDisk)))
		}
	}
	readBlocks := func(entries []byte) {
		for i := range uint64(len(entries) / 8) {
			if entry := le64(entries[8*i:]); entry&7 == present && entry>>20<<20 > lastOffset {
				lastOffset, lastIndex = entry>>20<<20, i
			}
		}
		needLastBlock()
	}
	readMetadata := func(data []byte) {
		for at := 32; at+32 <= min(len(data), 64<<10); at += 32 {
			switch item := le32(data[at+16:]); {
			case item+8 > uint64(len(data)):
			case hasAt(data, at, fileParameters):
				blockSize = le32(data[item:])
			case hasAt(data, at, virtualSize):
				diskSize = le64(data[item:])
			}
		}
		needLastBlock()
	}
	for at := 16; at+32 <= len(regions); at += 32 {
		switch offset, length := le64(regions[at+16:]), le32(regions[at+24:]); {
		case hasAt(regions, at, blockTable):
			l.follow(offset, length, readBlocks)
		case hasAt(regions, at, metadata):
			l.follow(offset, length, readMetadata)
		}
	}
}
